// What a `Courier` does with a slot that is on the move.

#include "resp/writer.h"
#include "upstream/courier.h"

namespace respite::upstream {
namespace {

// Between rounds, when the nodes disagree or a migration has the keys on both sides.
constexpr std::chrono::milliseconds kDetourPause{5};
constexpr std::chrono::seconds kLongestTryAgain{1};
// A blocking unit that was away for longer had found its node, and now meets another move of its slot.
constexpr std::chrono::seconds kLongestTrip{1};
constexpr std::string_view kCrossSlotError = "-CROSSSLOT Keys in request don't hash to the same slot\r\n";

bool share_connection(const Route& one, const Route& other) {
  return one.db == other.db && one.protocol == other.protocol && one.tracked == other.tracked;
}

}  // namespace

Courier::Detour& Courier::detour_for(uint16_t slot) {
  flights_[index_of(slot)].is_detoured = true;
  return detours_[index_of(slot)];
}

void Courier::bounce(uint32_t ticket, const Node& source, Redirect redirect, const Reply& reply) {
  // To a client that sees one server this is an outage, and `on_outage` applies.
  if (redirect.kind == Redirect::Kind::kClusterDown) {
    const Failure failure = is_script(reply.request) ? Failure::kMayHaveRun : Failure::kNotSent;
    return finish(ticket, {failure_frame("the Cluster is down", failure), failure});
  }
  Ticket& unit = tickets_[ticket];
  const auto now = context_.loop.now();
  const bool has_blocked = unit.blocks_for.count() > 0 && now - unit.last_bounce > kLongestTrip;
  const bool is_repeat = unit.first_bounce != net::Clock::time_point{} && !has_blocked;
  if (!is_repeat) unit.first_bounce = now;
  unit.last_bounce = now;
  ++reroutes_;
  Parked parked{ticket};

  if (redirect.kind == Redirect::Kind::kTryAgain) {
    // What the tracking lane asks for is optional, and is better done without than waited for.
    if (!unit.slot || unit.route.tracked || now - unit.first_bounce > kLongestTryAgain)
      return finish(ticket, reply);
  } else {
    if (redirect.address.host.empty()) redirect.address.host = source.address()->host;
    // Otherwise a script could have Respite send the password to any address.
    if (is_script(reply.request) &&
        (redirect.address == source.address() || !shards_.knows(redirect.address))) {
      shards_.doubt_map();
      return finish(ticket,
                    {failure_frame("a script was redirected to an unknown node", Failure::kMayHaveRun),
                     Failure::kMayHaveRun});
    }
    if (redirect.kind == Redirect::Kind::kMoved) shards_.move(redirect.slot, redirect.address);
    if (unit.slot && unit.slot != redirect.slot) return finish(ticket, {kCrossSlotError});
    if (now - unit.first_bounce > context_.settings.timeout) {
      fail({ticket}, "the nodes do not agree on who serves the slot");
      return;
    }
    unit.slot = redirect.slot;
    if (redirect.kind == Redirect::Kind::kAsk) parked.ask = redirect.address;
  }
  transport_.on_bounced(reply.request);
  parked.request.append(reply.request);
  Detour& detour = detour_for(*unit.slot);
  detour.bounced.push_back(std::move(parked));
  if (is_repeat || redirect.kind == Redirect::Kind::kTryAgain) detour.not_before = now + kDetourPause;
  advance_soon(now);
}

// A node can refuse a unit and run the next, as when it has one of two keys. Sending the first again would
// then swap them. A failure has no `request`, and may have run with any key.
bool Courier::fail_overtaken(uint32_t ticket, std::string_view request) {
  const Ticket& later = tickets_[ticket];
  std::vector<uint32_t> overtaken;
  std::erase_if(detours_[index_of(*later.slot)].bounced, [&](const Parked& parked) {
    const Ticket& earlier = tickets_[parked.ticket];
    if (earlier.slot != later.slot || !share_connection(earlier.route, later.route)) return false;
    if (!request.empty() && !may_share_key(parked.request.view(), request, *later.slot)) return false;
    overtaken.push_back(parked.ticket);
    return true;
  });
  return fail(overtaken, "the key's slot is being moved");
}

void Courier::advance_soon(net::Clock::time_point when) {
  if (!next_advance_.active() || when < next_advance_.deadline()) next_advance_.start_at(when);
}

void Courier::advance() {
  for (auto entry = detours_.begin(); entry != detours_.end();) {
    auto& [index, detour] = *entry;
    Flight& flight = flights_[index];
    if (flight.count == 0 && context_.loop.now() < detour.not_before) {
      advance_soon(detour.not_before);
    } else if (flight.count == 0) {
      send_round(detour);
      flight.is_detoured = !detour.waiting.empty();
    }
    entry = flight.is_detoured ? std::next(entry) : detours_.erase(entry);
  }
}

// Sends the oldest unit, and those right behind it that go to the same node.
void Courier::send_round(Detour& detour) {
  for (; !detour.bounced.empty(); detour.bounced.pop_back())
    detour.waiting.push_front(std::move(detour.bounced.back()));
  for (const Node* first = nullptr; !detour.waiting.empty(); detour.waiting.pop_front()) {
    const Parked& parked = detour.waiting.front();
    Node& node = parked.ask ? shards_.node_at(*parked.ask) : shards_.owner_of(*tickets_[parked.ticket].slot);
    if (first != nullptr && first != &node) return;
    first = &node;
    resend(parked, node);
  }
}

void Courier::resend(const Parked& parked, Node& node) {
  const Ticket& unit = tickets_[parked.ticket];
  if (parked.ask) {
    resp::write_command(transport_.begin_on(node, unit.route, unit.slot), {"ASKING"});
    transport_.commit_there(discard_reply(), 0, 1, {});
  }
  transport_.begin_on(node, unit.route, unit.slot).append(parked.request.view());
  launch(parked.ticket, node);
}

}  // namespace respite::upstream
