#pragma once

#include <optional>

#include "upstream/borrowed.h"
#include "upstream/node.h"
#include "upstream/router_base.h"
#include "upstream/sentinel.h"

namespace respite::upstream {

// One primary holds every key: a standalone server, or the one that the Sentinels name.
class SingleRouter final : public RouterBase, Node::Listener {
 public:
  SingleRouter(net::Loop& loop, const config::Settings& settings, metrics::Registry& registry)
      : RouterBase(loop, settings, registry), node_(context_, *this) {
    if (settings.upstream.topology == config::Topology::kSentinel) {
      sentinels_.emplace(context_, node_);
    } else {
      node_.move_to(settings.upstream.addresses.front());
    }
  }

  resp::Buffer& begin(const Route& route) override {
    begun_ = &node_.shared().connection_for(route);
    return begun_->begin();
  }
  void commit(ReplySink& sink, uint64_t tag, uint32_t commands) override {
    begun_->commit(sink, tag, commands);
  }

  [[nodiscard]] bool is_cluster() const override { return false; }
  [[nodiscard]] size_t shard_count() const override { return 1; }
  [[nodiscard]] size_t shard_of(Key /*key*/) const override { return 0; }
  [[nodiscard]] uint32_t numbering() const override { return 0; }
  [[nodiscard]] bool tracking_fresh() const override { return is_up() && node_.shared().tracking_fresh(); }

 private:
  std::unique_ptr<Dedicated> make_dedicated(const Route& route, DedicatedHandler& handler,
                                            std::shared_ptr<void> permit) override {
    return std::make_unique<Borrowed>(node_, route, handler, std::move(permit));
  }

  void on_passed(Node& /*node*/, const Greeting& greeting, resp::Value commands) override {
    learn(greeting, commands);
    if (!is_up()) report_up();
  }

  void on_failed(Node& node) override {
    if (sentinels_) sentinels_->on_node_failed();
    report_down(node.outage());
  }

  Node node_;
  std::optional<SentinelWatch> sentinels_;
  Connection* begun_ = nullptr;
};

}  // namespace respite::upstream
