#include "upstream/cluster_router.h"

#include <algorithm>

namespace respite::upstream {

std::unique_ptr<Dedicated> ClusterRouter::make_dedicated(const Route& /*route*/, DedicatedHandler& handler,
                                                         std::shared_ptr<void> permit) {
  auto dedicated = std::make_unique<ClusterDedicated>(context_, shards_, handler, std::move(permit));
  dedicated_.push_back(*dedicated);
  return dedicated;
}

resp::Buffer& ClusterRouter::begin_on(Node& node, const Route& route, std::optional<uint16_t> /*slot*/) {
  begun_ = &node.shared().connection_for(route);
  return begun_->begin();
}

void ClusterRouter::commit_there(ReplySink& sink, uint64_t tag, uint32_t commands,
                                 std::chrono::milliseconds blocks_for) {
  begun_->commit(sink, tag, commands, blocks_for);
}

void ClusterRouter::on_passed(Node& /*node*/, const Greeting& greeting, resp::Value commands) {
  learn(greeting, commands);
  report_up();
}

void ClusterRouter::on_failed(Node& node) {
  const auto is_down = [](const Node* primary) { return primary->state() == Node::State::kDown; };
  if (std::ranges::all_of(shards_.primaries(), is_down)) report_down(node.outage());
}

void ClusterRouter::on_mapped(bool primaries_changed) {
  resume();
  if (!primaries_changed) return;
  dedicated_.for_each([](ClusterDedicated& dedicated) { dedicated.on_primaries_changed(); });
  // A MOVED may have brought the new primary up before any map named it.
  if (std::ranges::any_of(shards_.primaries(), &Node::is_up)) report_up();
}

void ClusterRouter::on_unmapped(const std::string& cause) {
  report_down(cause);
  resume();
}

void ClusterRouter::resume() {
  courier_.resume();
  dedicated_.for_each([](ClusterDedicated& dedicated) { dedicated.resume(); });
}

}  // namespace respite::upstream
