#pragma once

#include <unordered_set>

#include "upstream/cluster_dedicated.h"
#include "upstream/courier.h"
#include "upstream/router_base.h"
#include "upstream/shards.h"

namespace respite::upstream {

// A Redis Cluster. It is up while any primary is, and only the units for one that is down fail.
class ClusterRouter final : public RouterBase, Shards::Listener, Courier::Transport {
 public:
  ClusterRouter(net::Loop& loop, const config::Settings& settings, metrics::Registry& registry)
      : RouterBase(loop, settings, registry),
        shards_(context_, *this),
        courier_(context_, shards_, *this, true) {}

  resp::Buffer& begin(const Route& route) override;
  void commit(ReplySink& sink, uint64_t tag, uint32_t commands) override;

  [[nodiscard]] bool is_cluster() const override { return true; }
  [[nodiscard]] size_t shard_count() const override {
    return std::max<size_t>(shards_.primaries().size(), 1);
  }
  [[nodiscard]] size_t shard_of(Key key) const override { return shards_.shard_of(slot_of(key)); }
  [[nodiscard]] uint32_t numbering() const override { return shards_.numbering(); }
  [[nodiscard]] bool tracking_fresh() const override { return is_up() && shards_.tracking_fresh(); }

 private:
  std::unique_ptr<Dedicated> make_dedicated(const Route& route, DedicatedHandler& handler,
                                            std::shared_ptr<void> permit) override;

  resp::Buffer& begin_on(Node& node, const Route& route, std::optional<uint16_t> slot) override;
  void commit_there(ReplySink& sink, uint64_t tag, uint32_t commands,
                    std::chrono::milliseconds blocks_for) override;

  void on_passed(Node& node, const Greeting& greeting, resp::Value commands) override;
  void on_failed(Node& node) override;
  void on_mapped(bool primaries_changed) override;
  void on_unmapped(const std::string& cause) override;
  void resume();
  std::vector<std::string> find_new_scripts(std::string_view request);

  Shards shards_;
  Courier courier_;
  resp::Protocol protocol_ = resp::Protocol::kResp2;
  // The hashes of the scripts that every primary has been given.
  std::unordered_set<size_t> spread_scripts_;
  Connection* begun_ = nullptr;
  net::List<ClusterDedicated> dedicated_;
};

}  // namespace respite::upstream
