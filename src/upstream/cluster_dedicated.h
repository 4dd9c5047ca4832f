#pragma once

#include <map>
#include <memory>

#include "upstream/borrowed.h"
#include "upstream/courier.h"

namespace respite::upstream {

// A `Dedicated` on Cluster: a borrowed connection to each primary that it needs. It ends as a whole when one
// of them does, and when the client's state would otherwise be missing where its commands go.
class ClusterDedicated final : public Dedicated,
                               public net::ListHook<ClusterDedicated>,
                               Courier::Transport,
                               DedicatedHandler {
 public:
  ClusterDedicated(Context& context, Shards& shards, DedicatedHandler& handler, std::shared_ptr<void> permit);

  resp::Buffer& begin(const Route& route) override;
  void commit(ReplySink& sink, uint64_t tag, uint32_t commands,
              std::chrono::milliseconds blocks_for) override;
  void send() override;
  void hang_up() override;
  [[nodiscard]] std::optional<int64_t> client_id() const override;
  [[nodiscard]] uint64_t reroutes() const override { return courier_.reroutes(); }

  // What was set up on every primary, or on one by its number, is incomplete now.
  void on_primaries_changed();
  void resume() { courier_.resume(); }

 private:
  void return_to_pool() override;

  resp::Buffer& begin_on(Node& node, const Route& route, std::optional<uint16_t> slot) override;
  void commit_there(ReplySink& sink, uint64_t tag, uint32_t commands,
                    std::chrono::milliseconds blocks_for) override;
  void on_served(Node& node, uint16_t slot, const Reply& reply) override;
  void on_bounced(std::string_view request) override;

  void on_push(std::string_view frame) override { handler_.on_push(frame); }
  void on_frame(std::string_view frame) override;
  void on_closed(const Reply& failure) override;

  void end_soon(const std::string& cause);
  void end();

  Shards& shards_;
  DedicatedHandler& handler_;
  std::shared_ptr<void> permit_;
  Courier courier_;
  std::map<const Node*, std::unique_ptr<Dedicated>> parts_;
  // The part of the last `begin_on`. Null once it is ending: commands then go to `unsent_`.
  Dedicated* current_ = nullptr;
  resp::Buffer unsent_;

  // Where the WATCH is, until EXEC or UNWATCH.
  std::optional<uint16_t> watched_slot_;
  const Node* watched_node_ = nullptr;
  bool uses_shard_numbers_ = false;
  bool has_hung_up_ = false;

  std::string end_cause_;
  std::string end_frame_;
  net::Timer ending_;
};

}  // namespace respite::upstream
