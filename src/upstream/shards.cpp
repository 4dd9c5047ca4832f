#include "upstream/shards.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/crc.hpp>

namespace respite::upstream {
namespace {

constexpr std::chrono::milliseconds kMapTickInterval{200};
constexpr std::chrono::seconds kQuietMapInterval{10};
// The node that is asked may itself be the one that is cut off.
constexpr std::chrono::seconds kTrustInTrouble{1};
// A primary that is importing its first slot is in no map yet, and only ASK names it.
constexpr std::chrono::seconds kUnmappedNodeLifetime{2};

// A node that does not know its own address leaves it out.
net::Address address_in_map(resp::Value node, const net::Address& from) {
  const std::string_view host = node[0].text();
  return {.host = host.empty() ? from.host : std::string(host),
          .port = static_cast<uint16_t>(node[1].integer())};
}

}  // namespace

Shards::Shards(Context& context, Listener& listener)
    : context_(context),
      listener_(listener),
      nowhere_(context, listener),
      owners_(kSlotCount, &nowhere_),
      scout_(context.loop, context.dialer, context.settings.timeout, *this, {"CLUSTER", "SLOTS"}),
      next_tick_(context.loop, [this] { tick(); }) {
  nowhere_.retire("not connected yet");
  next_tick_.start_after({});
}

Node& Shards::pick(std::optional<size_t> shard) {
  if (shard) return *shard < primaries_.size() ? *primaries_[*shard] : nowhere_;
  // Subscriptions are on the first primary too, so PUBLISH counts them.
  const auto usable =
      std::ranges::find_if(primaries_, [](const Node* node) { return node->state() != Node::State::kDown; });
  return usable != primaries_.end() ? **usable : pick(0);
}

void Shards::move(uint16_t slot, const net::Address& address) {
  Node* owner = &node_at(address);
  if (std::exchange(owners_[slot], owner) != owner) doubt_map();
}

bool Shards::knows(const net::Address& address) const {
  return members_.contains(address.text()) || std::ranges::contains(known_, address);
}

Node& Shards::node_at(const net::Address& address) {
  Member& member = members_[address.text()];
  member.last_named = context_.loop.now();
  if (!member.node) {
    member.node = std::make_unique<Node>(context_, listener_);
    member.node->move_to(address);
  }
  return *member.node;
}

size_t Shards::shard_of(uint16_t slot) const {
  const auto found = std::ranges::find(primaries_, owners_[slot]);
  return found == primaries_.end() ? 0 : static_cast<size_t>(found - primaries_.begin());
}

uint32_t Shards::numbering() const {
  boost::crc_32_type crc;
  for (const Node* primary : primaries_) {
    const std::string name = primary->name();
    crc.process_bytes(name.data(), name.size());
  }
  return crc.checksum();
}

// A primary that is down has had its loss reported, and holds no copy of the others back.
bool Shards::tracking_fresh() const {
  return std::ranges::all_of(members_,
                             [](const auto& entry) { return entry.second.node->shared().tracking_fresh(); });
}

void Shards::tick() {
  next_tick_.start_after(kMapTickInterval);
  retire_unused();
  const bool is_troubled = !is_whole_ || !std::ranges::all_of(primaries_, &Node::is_prompt);
  if (is_troubled && context_.loop.now() >= trusted_until_) {
    trusted_until_ = context_.loop.now() + kTrustInTrouble;
    scout_.distrust();
  }
  if (is_troubled || context_.loop.now() >= next_question_) ask();
}

void Shards::ask() {
  next_question_ = context_.loop.now() + kQuietMapInterval;
  std::vector<net::Address> servers = known_;
  for (const net::Address& seed : context_.settings.addresses) {
    if (!std::ranges::contains(servers, seed)) servers.push_back(seed);
  }
  const auto is_late = [this](const net::Address& address) {
    const auto member = members_.find(address.text());
    return member != members_.end() && !member->second.node->is_prompt();
  };
  if (!std::ranges::all_of(servers, is_late)) std::erase_if(servers, is_late);
  scout_.ask(servers);
}

std::string Shards::on_answer(resp::Value answer, const net::Address& from) {
  if (answer.size() == 0) return "no slot is assigned";
  std::ranges::fill(owners_, &nowhere_);
  known_.clear();
  for (const resp::Value range : answer) {
    const std::vector<resp::Value> fields = range.elements();
    if (fields.size() < 3) continue;
    Node& primary = node_at(address_in_map(fields[2], from));
    const int64_t last = std::min<int64_t>(fields[1].integer(), kSlotCount - 1);
    for (int64_t slot = std::max<int64_t>(fields[0].integer(), 0); slot <= last; ++slot)
      owners_[slot] = &primary;
    for (const resp::Value node : std::span(fields).subspan(2)) {
      if (net::Address address = address_in_map(node, from); !std::ranges::contains(known_, address))
        known_.push_back(std::move(address));
    }
  }
  const std::vector<Node*> before = std::exchange(primaries_, {});
  for (size_t slot = 0; slot < kSlotCount; ++slot) {
    Node* owner = owners_[slot];
    const bool starts_range = slot == 0 || owner != owners_[slot - 1];
    if (starts_range && owner != &nowhere_ && !std::ranges::contains(primaries_, owner))
      primaries_.push_back(owner);
  }
  std::ranges::sort(primaries_, {}, &Node::name);
  is_whole_ = !std::ranges::contains(owners_, &nowhere_);
  nowhere_.retire("no primary serves that slot");
  is_starting_ = false;
  last_complaint_.clear();
  listener_.on_mapped(!before.empty() && before != primaries_);
  retire_unused();
  return {};
}

void Shards::on_no_answer(const std::string& cause) {
  const std::string complaint = "no Cluster node gives the slot map: " + cause;
  if (std::exchange(last_complaint_, complaint).empty())
    spdlog::error("upstream is unavailable: {}", complaint);
  if (!primaries_.empty()) return;
  is_starting_ = false;
  nowhere_.retire(complaint);
  listener_.on_unmapped(complaint);
}

// A former primary that still answers gets the time to redirect what is in flight. A silent one does not.
bool Shards::is_in_use(const Member& member) const {
  Node* node = member.node.get();
  if (std::ranges::contains(primaries_, node) || std::ranges::contains(owners_, node)) return true;
  const bool is_wanted = context_.loop.now() - member.last_named < kUnmappedNodeLifetime;
  if (node->state() == Node::State::kChecking) return is_wanted;
  return node->is_prompt() && (is_wanted || !node->shared().is_idle());
}

void Shards::retire_unused() {
  std::erase_if(retired_,
                [](const auto& node) { return node->pool().lends_nothing() && node->shared().is_idle(); });
  const size_t retired_before = retired_.size();
  for (auto& [name, member] : members_) {
    if (!is_in_use(member)) retired_.push_back(std::move(member.node));
  }
  std::erase_if(members_, [](const auto& entry) { return !entry.second.node; });
  for (size_t i = retired_before; i < retired_.size(); ++i) retired_[i]->retire("it is no longer a primary");
}

}  // namespace respite::upstream
