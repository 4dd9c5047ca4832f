#include "upstream/courier.h"

#include <algorithm>

namespace respite::upstream {

class Courier::Merger final : public ReplySink {
 public:
  Merger(Courier& courier, std::unique_ptr<Scatter> scatter, ReplySink& sink, uint64_t tag)
      : courier_(courier), scatter_(std::move(scatter)), sink_(sink), tag_(tag) {}

  void on_reply(uint64_t part, const Reply& reply) override {
    if (!scatter_->take(part, reply)) return;
    const auto self = courier_.mergers_.extract(this);
    sink_.on_reply(tag_, scatter_->merged());
  }

 private:
  Courier& courier_;
  std::unique_ptr<Scatter> scatter_;
  ReplySink& sink_;
  uint64_t tag_;
};

Courier::Courier(Context& context, Shards& shards, Transport& transport, bool keeps_slots_apart)
    : context_(context),
      shards_(shards),
      transport_(transport),
      flights_(keeps_slots_apart ? kSlotCount : 1),
      next_advance_(context.loop, [this] { advance(); }) {}

resp::Buffer& Courier::begin(const Route& route) {
  route_ = {route.db, route.protocol, std::nullopt, route.shard, route.tracked};
  return prepare(route.key ? std::optional(slot_of(*route.key)) : std::nullopt);
}

resp::Buffer& Courier::prepare(std::optional<uint16_t> slot) {
  slot_ = slot;
  node_ = slot ? &shards_.owner_of(*slot) : &shards_.pick(route_.shard);
  if (slot) {
    const Flight& flight = flights_[index_of(*slot)];
    if (flight.is_detoured || (flight.count > 0 && flight.node != node_)) node_ = nullptr;
  }
  if (shards_.is_starting() || !early_.empty()) node_ = nullptr;
  out_ = node_ != nullptr ? &transport_.begin_on(*node_, route_, slot) : &to_park_;
  start_ = out_->size();
  return *out_;
}

void Courier::commit(ReplySink& sink, uint64_t tag, uint32_t commands, std::chrono::milliseconds blocks_for) {
  std::unique_ptr<Scatter> scatter;
  if (commands == 1 && slot_) scatter = Scatter::by_slot(begun());
  if (commands == 1 && !slot_ && !route_.shard)
    scatter = Scatter::by_shard(begun(), shards_.primaries().size());
  if (!scatter) return submit(sink, tag, commands, blocks_for);

  ++reroutes_;
  out_->truncate(start_);
  const Scatter& parts = *scatter;
  const auto merger = std::make_shared<Merger>(*this, std::move(scatter), sink, tag);
  mergers_[merger.get()] = merger;
  for (size_t part = 0; part < parts.size(); ++part) {
    route_.shard = part;
    parts.encode(part, prepare(parts.slot(part)));
    submit(*merger, part, 1, {});
  }
}

void Courier::submit(ReplySink& sink, uint64_t tag, uint32_t commands, std::chrono::milliseconds blocks_for) {
  if (free_tickets_.empty()) {
    free_tickets_.push_back(static_cast<uint32_t>(tickets_.size()));
    tickets_.emplace_back();
  }
  const uint32_t ticket = free_tickets_.back();
  free_tickets_.pop_back();
  tickets_[ticket] = {&sink, tag, ++tickets_issued_, route_, slot_, commands, blocks_for, nullptr, {}, {}};
  if (node_ != nullptr) return launch(ticket, *node_);
  const bool is_early = shards_.is_starting() || !early_.empty();
  (is_early ? early_ : detour_for(*slot_).waiting).push_back({ticket, std::move(to_park_)});
}

// The unit's bytes are with the transport already.
void Courier::launch(uint32_t ticket, Node& node) {
  Ticket& unit = tickets_[ticket];
  unit.node = &node;
  if (unit.slot) {
    Flight& flight = flights_[index_of(*unit.slot)];
    flight.node = &node;
    ++flight.count;
  }
  transport_.commit_there(*this, ticket, unit.commands, unit.blocks_for);
}

void Courier::resume() {
  for (const Parked& parked : std::exchange(early_, {})) {
    const Ticket& unit = tickets_[parked.ticket];
    resend(parked, unit.slot ? shards_.owner_of(*unit.slot) : shards_.pick(unit.route.shard));
  }
}

void Courier::on_reply(uint64_t tag, const Reply& reply) {
  const auto ticket = static_cast<uint32_t>(tag);
  Ticket& unit = tickets_[ticket];
  Node& node = *std::exchange(unit.node, nullptr);
  bool is_detoured = false;
  if (unit.slot) {
    Flight& flight = flights_[index_of(*unit.slot)];
    is_detoured = flight.is_detoured;
    if (--flight.count == 0 && is_detoured) advance_soon(context_.loop.now());
  }
  if (const std::optional<Redirect> redirect = redirect_of(reply, unit.commands)) {
    return bounce(ticket, node, *redirect, reply);
  }
  if (unit.slot) transport_.on_served(node, *unit.slot, reply);
  if (is_detoured && !fail_overtaken(ticket, reply.request)) return;
  finish(ticket, reply);
}

void Courier::finish(uint32_t ticket, const Reply& reply) {
  free_tickets_.push_back(ticket);
  std::exchange(tickets_[ticket].sink, nullptr)->on_reply(tickets_[ticket].tag, reply);
}

bool Courier::fail(const std::vector<uint32_t>& tickets, const std::string& cause) {
  const std::weak_ptr<bool> life = life_;
  for (const uint32_t ticket : tickets) {
    const Failure failure = tickets_[ticket].node != nullptr ? Failure::kMayHaveRun : Failure::kNotSent;
    finish(ticket, {failure_frame(cause, failure), failure});
    if (life.expired()) return false;
  }
  return true;
}

bool Courier::fail_all(const std::string& cause) {
  detours_.clear();
  early_.clear();
  std::ranges::fill(flights_, Flight{});
  std::vector<uint32_t> open;
  for (uint32_t ticket = 0; ticket < tickets_.size(); ++ticket) {
    if (tickets_[ticket].sink != nullptr) open.push_back(ticket);
  }
  std::ranges::sort(open, {}, [this](uint32_t ticket) { return tickets_[ticket].number; });
  return fail(open, cause);
}

}  // namespace respite::upstream
