#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "resp/buffer.h"
#include "resp/reply.h"

// clang-format off
namespace respite::command { struct Request; }
namespace respite::upstream { struct Route; }
// clang-format on

namespace respite::dispatch {

class Dispatcher;

// Commands that the client sends upstream itself: a transaction's body, a blocking command, or anything under
// WATCH or tracking. They are never held or given a false miss; every other policy applies.
//
// `add` each command just before sending, then `finish` each one, in order, when the replies are there.
// Destroying the batch abandons the commands that were not finished. The dispatcher outlives it.
class Batch {
 public:
  explicit Batch(Dispatcher& dispatcher);
  ~Batch();

  // Appends the upstream commands for one client command, and returns their number. It is 0 when Respite has
  // the reply itself. Several should run in one MULTI; under WATCH, where that cannot be, one after another.
  // The request need not outlive the call.
  size_t add(const command::Request& request, resp::Buffer& wire);

  // Writes the client's reply to the `index`th added command, given the replies to its upstream commands.
  void finish(size_t index, std::span<const resp::Value> replies, resp::Buffer& out);

  // The unfinished commands were aborted, or their fate is unknown. Leaves the batch empty, for reuse.
  void abandon();

  // Where the commands added so far belong: by the first key, with the first command's database and protocol.
  // Its views last as long as the batch.
  [[nodiscard]] upstream::Route route() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace respite::dispatch
