#pragma once

#include <memory>
#include <vector>

#include "config/settings.h"
#include "metrics/registry.h"
#include "upstream/connection.h"
#include "upstream/dialer.h"
#include "upstream/router.h"

namespace respite::upstream {

// What all the parts of one router share. It outlives them.
class Context final : net::Deferred {
 public:
  Context(net::Loop& event_loop, const config::Upstream& upstream, metrics::Registry& metrics)
      : loop(event_loop),
        settings(upstream),
        registry(metrics),
        dialer(loop, settings, {settings.user, settings.password}, settings.password_file) {}

  // For a connection that carries clients' commands.
  [[nodiscard]] Connection::Options options(Mode mode) {
    return {mode, settings.timeout, &registry.upstream_latency,
            settings.topology == config::Topology::kCluster, &valve};
  }

  template <typename... Arguments>
  void notify(void (Observer::*event)(Arguments...), Arguments... arguments) {
    for (Observer* observer : observers) (observer->*event)(arguments...);
  }

  // Destroys it at the end of the turn, when none of its calls can be running.
  void dispose_of(std::shared_ptr<void> object) {
    disposed_.push_back(std::move(object));
    loop.defer(*this);
  }

  net::Loop& loop;
  const config::Upstream& settings;
  metrics::Registry& registry;
  Dialer dialer;
  Valve valve;
  std::vector<Observer*> observers;

 private:
  void run_deferred() override { std::exchange(disposed_, {}); }

  std::vector<std::shared_ptr<void>> disposed_;
};

}  // namespace respite::upstream
