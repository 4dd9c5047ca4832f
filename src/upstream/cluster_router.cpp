#include "upstream/cluster_router.h"

#include <algorithm>

namespace respite::upstream {
namespace {

// Redis never evicts a loaded script, so an app that builds a new one for each call must not fill it.
constexpr size_t kMostSpreadScripts = 1024;

// Every unit passes here, so the name's length decides before anything is parsed.
bool is_eval(std::string_view request) {
  const std::string_view name = request.substr(request.find('$'));
  return (name[1] == '4' && resp::is_word(name.substr(4, 4), "eval")) ||
         (name[1] == '7' && resp::is_word(name.substr(4, 7), "eval_ro"));
}

}  // namespace

resp::Buffer& ClusterRouter::begin(const Route& route) {
  protocol_ = route.protocol;
  return courier_.begin(route);
}

// On one server, EVALSHA works once EVAL has run, whatever the key. So each primary gets to know the script.
void ClusterRouter::commit(ReplySink& sink, uint64_t tag, uint32_t commands) {
  const bool may_hold_script = commands > 1 || is_eval(courier_.begun());
  const auto scripts = may_hold_script ? find_new_scripts(courier_.begun()) : std::vector<std::string>();
  courier_.commit(sink, tag, commands, {});
  for (const std::string& script : scripts) {
    for (Node* primary : shards_.primaries()) {
      primary->shared().connection_for({.protocol = protocol_}).tell({"SCRIPT", "LOAD", script});
    }
  }
}

std::vector<std::string> ClusterRouter::find_new_scripts(std::string_view request) {
  std::vector<std::string> scripts;
  for (resp::Value::Iterator command(request), end({}); command != end; ++command) {
    if (!is_eval((*command).frame()) || spread_scripts_.size() == kMostSpreadScripts) continue;
    const std::string_view script = (*command)[1].text();
    if (spread_scripts_.insert(std::hash<std::string_view>()(script)).second) scripts.emplace_back(script);
  }
  return scripts;
}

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
  // It may have restarted, or just been promoted.
  spread_scripts_.clear();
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
