#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "upstream/context.h"
#include "upstream/router.h"

namespace respite::upstream {

// What the routers of all topologies do alike: tell the observers, and count dedicated connections.
class RouterBase : public Router {
 public:
  RouterBase(net::Loop& loop, const config::Settings& settings, metrics::Registry& registry);

  std::unique_ptr<Dedicated> acquire(const Route& route, DedicatedHandler& handler) final;
  void pause_reading(bool paused) final { context_.valve.set_shut(paused); }

  [[nodiscard]] bool is_up() const final { return is_up_; }
  [[nodiscard]] Reply outage() const final { return {outage_frame_, Failure::kNotSent}; }
  void when_first_attempt_ends(std::function<void()> done) final;

  void add_observer(Observer& observer) final { context_.observers.push_back(&observer); }
  void remove_observer(Observer& observer) final { std::erase(context_.observers, &observer); }

  [[nodiscard]] const ServerFacts& server() const final { return facts_; }
  [[nodiscard]] const Credentials& credentials() const final { return context_.dialer.credentials(); }

 protected:
  // `permit` counts against `limits.dedicated` until it is destroyed.
  virtual std::unique_ptr<Dedicated> make_dedicated(const Route& route, DedicatedHandler& handler,
                                                    std::shared_ptr<void> permit) = 0;

  void learn(const Greeting& greeting, resp::Value commands);
  void report_up();
  void report_down(const std::string& cause);

  Context context_;

 private:
  void end_first_attempt();
  [[nodiscard]] size_t dedicated_in_use() const { return static_cast<size_t>(permits_.use_count()) - 1; }

  size_t most_dedicated_;
  // Each permit is a share of this.
  std::shared_ptr<bool> permits_ = std::make_shared<bool>();
  bool is_up_ = false;
  bool is_first_attempt_ = true;
  std::string outage_frame_;
  ServerFacts facts_;
  std::vector<std::function<void()>> awaiting_first_attempt_;
  net::Timer first_attempt_ended_;
};

}  // namespace respite::upstream
