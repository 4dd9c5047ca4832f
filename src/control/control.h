#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "resp/words.h"

// clang-format off
namespace respite::command { class Table; }
namespace respite::config { class Policies; struct Settings; }
namespace respite::dispatch { class Engine; }
namespace respite::metrics { class Registry; }
namespace respite::net { class Loop; }
namespace respite::upstream { class Router; }
// clang-format on

namespace respite::control {

// Takes a command's reply frame.
using Done = std::function<void(std::string_view frame)>;

// Answers the RESPITE command and runs the probes; one per process. Everything it is given outlives it.
// Destroy it only once the loop has stopped.
class Control {
 public:
  Control(net::Loop& loop, upstream::Router& router, const command::Table& table, dispatch::Engine& engine,
          metrics::Registry& registry, const config::Settings& settings,
          std::shared_ptr<const config::Policies> policies);
  ~Control();

  void reload(std::shared_ptr<const config::Policies> policies);

  // `args` starts with RESPITE, and need not outlive the call. `done` runs exactly once, maybe from inside
  // it. SEED and INVALIDATE change keys: to keep a client's order, call this when its earlier commands have
  // been answered, and let its later ones wait for `done`. The command is not for use inside MULTI.
  void handle(resp::Args args, int db, resp::Protocol protocol, Done done);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace respite::control
