#include "upstream/cluster_dedicated.h"

namespace respite::upstream {
namespace {

constexpr const char* kWatchMoved = "the watched keys have moved";

}  // namespace

ClusterDedicated::ClusterDedicated(Context& context, Shards& shards, DedicatedHandler& handler,
                                   std::shared_ptr<void> permit)
    : shards_(shards),
      handler_(handler),
      permit_(std::move(permit)),
      courier_(context, shards, *this, false),
      ending_(context.loop, [this] { end(); }) {}

resp::Buffer& ClusterDedicated::begin(const Route& route) {
  uses_shard_numbers_ |= route.shard && !route.key;
  return courier_.begin(route);
}

void ClusterDedicated::commit(ReplySink& sink, uint64_t tag, uint32_t commands,
                              std::chrono::milliseconds blocks_for) {
  courier_.commit(sink, tag, commands, blocks_for);
}

void ClusterDedicated::send() {
  if (shards_.is_starting()) return end_soon("not connected yet");
  if (current_ != nullptr) current_->send();
}

void ClusterDedicated::hang_up() {
  has_hung_up_ = true;
  for (auto& [node, part] : parts_) part->hang_up();
}

std::optional<int64_t> ClusterDedicated::client_id() const {
  return current_ != nullptr ? current_->client_id() : std::nullopt;
}

void ClusterDedicated::return_to_pool() {
  for (auto& [node, part] : parts_) Dedicated::release(std::move(part));
}

resp::Buffer& ClusterDedicated::begin_on(Node& node, const Route& route, std::optional<uint16_t> slot) {
  // Elsewhere, an EXEC would run with nothing watched.
  if (slot && slot == watched_slot_ && &node != watched_node_) end_soon(kWatchMoved);
  if (!end_cause_.empty()) {
    ending_.start_after({});
    unsent_.clear();
    return unsent_;
  }
  std::unique_ptr<Dedicated>& part = parts_[&node];
  if (!part) part = std::make_unique<Borrowed>(node, route, static_cast<DedicatedHandler&>(*this), nullptr);
  current_ = part.get();
  return part->begin(route);
}

void ClusterDedicated::commit_there(ReplySink& sink, uint64_t tag, uint32_t commands,
                                    std::chrono::milliseconds blocks_for) {
  if (current_ == nullptr) return;
  current_->commit(sink, tag, commands, blocks_for);
  if (has_hung_up_) current_->hang_up();
}

void ClusterDedicated::on_served(Node& node, uint16_t slot, const Reply& reply) {
  if (reply.failed()) return;
  if (starts_with_command(reply.request, "multi") || starts_with_command(reply.request, "unwatch"))
    watched_slot_.reset();
  if (!starts_with_command(reply.request, "watch")) return;
  watched_slot_ = slot;
  watched_node_ = &node;
}

// An EXEC that is turned away ends the WATCH, so even on the same node a second try would be unguarded.
void ClusterDedicated::on_bounced(std::string_view request) {
  if (watched_slot_ && starts_with_command(request, "multi")) end_soon(kWatchMoved);
}

// SSUBSCRIBE can meet a slot that has just moved. The next try will find it.
void ClusterDedicated::on_frame(std::string_view frame) {
  if (!parse_redirect(frame)) return handler_.on_frame(frame);
  shards_.doubt_map();
  handler_.on_frame(failure_frame("the channel's slot is not served where it was", Failure::kNotSent));
}

void ClusterDedicated::on_closed(const Reply& failure) {
  if (end_frame_.empty()) end_frame_ = failure.frame;
  end_soon("the connection to another primary was lost");
}

void ClusterDedicated::on_primaries_changed() {
  if (uses_shard_numbers_) end_soon("the Cluster's primaries have changed");
}

void ClusterDedicated::end_soon(const std::string& cause) {
  if (!end_cause_.empty()) return;
  end_cause_ = cause;
  if (end_frame_.empty()) end_frame_ = failure_frame(cause, Failure::kMayHaveRun);
  current_ = nullptr;
  ending_.start_after({});
}

void ClusterDedicated::end() {
  parts_.clear();
  // A sink that commits more restarts the timer, and those units must fail first.
  if (!courier_.fail_all(std::string(end_cause_)) || ending_.active()) return;
  handler_.on_closed({std::string(end_frame_), Failure::kMayHaveRun});
}

}  // namespace respite::upstream
