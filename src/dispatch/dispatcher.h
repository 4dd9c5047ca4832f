#pragma once

#include <cstdint>
#include <memory>

#include "dispatch/caller.h"

// clang-format off
namespace respite::command { struct Request; }
// clang-format on

namespace respite::dispatch {

class Engine;
class Line;

// One client's way to the shared upstream connections. For each command: `ready`, then `submit`.
// Destroy it only when every submitted slot has been answered, and not from inside `Caller::answer`.
class Dispatcher {
 public:
  Dispatcher(Engine& engine, Caller& caller, uint64_t client_id);
  ~Dispatcher();

  // False means that the command must wait, and all behind it: ask again after `Caller::resume`.
  // Ask before `submit` and before `Batch::add`.
  [[nodiscard]] bool ready(const command::Request& request);

  // Takes a command whose handling is kForward or kScript. The request need not outlive the call.
  void submit(Slot slot, const command::Request& request);

  // The client has sent a command that does not go through `submit`. Cheap when nothing is held.
  void interrupt();

  // The client has left. Its held reads are answered soon, and its misses go to other readers.
  void hang_up();

 private:
  friend class Batch;
  std::unique_ptr<Line> line_;
};

}  // namespace respite::dispatch
