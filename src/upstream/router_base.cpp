#include "upstream/router_base.h"

namespace respite::upstream {

RouterBase::RouterBase(net::Loop& loop, const config::Settings& settings, metrics::Registry& registry)
    : context_(loop, settings.upstream, registry),
      most_dedicated_(settings.limits.dedicated),
      outage_frame_(failure_frame("not connected yet", Failure::kNotSent)),
      first_attempt_ended_(loop, [this] {
        for (const auto& done : std::exchange(awaiting_first_attempt_, {})) done();
      }) {
  registry.upstream_up = [this] { return is_up_ ? 1 : 0; };
  registry.watch_limit("dedicated", most_dedicated_,
                       [this] { return static_cast<double>(dedicated_in_use()); });
}

std::unique_ptr<Dedicated> RouterBase::acquire(const Route& route, DedicatedHandler& handler) {
  return dedicated_in_use() < most_dedicated_ ? make_dedicated(route, handler, permits_) : nullptr;
}

void RouterBase::when_first_attempt_ends(std::function<void()> done) {
  awaiting_first_attempt_.push_back(std::move(done));
  if (!is_first_attempt_) end_first_attempt();
}

void RouterBase::end_first_attempt() {
  is_first_attempt_ = false;
  first_attempt_ended_.start_after({});
}

void RouterBase::learn(const Greeting& greeting, resp::Value commands) {
  facts_ = greeting.facts;
  context_.notify(&Observer::on_commands, commands);
}

void RouterBase::report_up() {
  is_up_ = true;
  end_first_attempt();
  context_.notify(&Observer::on_up);
}

void RouterBase::report_down(const std::string& cause) {
  outage_frame_ = failure_frame(cause, Failure::kNotSent);
  end_first_attempt();
  if (std::exchange(is_up_, false)) context_.notify(&Observer::on_down);
}

}  // namespace respite::upstream
