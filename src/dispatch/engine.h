#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "dispatch/advice.h"

// clang-format off
namespace respite::config { class Policies; struct Settings; }
namespace respite::metrics { class Registry; }
namespace respite::naming { class Resolver; }
namespace respite::net { class Loop; }
namespace respite::prefix { class Prefix; class Scripts; }
namespace respite::upstream { class Router; }
// clang-format on

namespace respite::dispatch {

struct Core;

// What all clients' dispatchers share; one per process. Everything it is given outlives it, and it outlives
// every Dispatcher.
class Engine {
 public:
  Engine(net::Loop& loop, upstream::Router& router, const prefix::Prefix& prefix, prefix::Scripts& scripts,
         metrics::Registry& registry, const config::Settings& settings,
         std::shared_ptr<const config::Policies> policies);
  ~Engine();

  void reload(std::shared_ptr<const config::Policies> policies);

  // Ends every hold, holds nothing from now on, and gives the leases back.
  void drain();
  // Whether Redis has answered everything that the engine itself sent.
  [[nodiscard]] bool is_idle() const;

  [[nodiscard]] Advice advice() const;

  // A bare glob of the keys that FLUSHDB must delete, in a pass of their own, before all others.
  [[nodiscard]] std::optional<std::string_view> flush_first() const;
  // Call when a flush of one database, or of all, has ended, and before its client is told.
  void flushed(std::optional<int> db);

  [[nodiscard]] naming::Resolver& resolver();

 private:
  friend class Dispatcher;
  std::unique_ptr<Core> core_;
};

}  // namespace respite::dispatch
