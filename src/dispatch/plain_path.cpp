#include "dispatch/plain_path.h"

#include <array>
#include <utility>

#include "cache/caches.h"
#include "command/keys.h"
#include "config/policies.h"
#include "dispatch/line.h"
#include "lifetime/set_options.h"
#include "resp/reply.h"

namespace respite::dispatch {
namespace {

using cache::Access;

constexpr std::array<std::string_view, 1> kKeepTtl = {"KEEPTTL"};
// The storage of a larger burst, or a wider command, is given back after it.
constexpr size_t kMostTicketsKept = 8192;
constexpr size_t kMostWordsKept = 4096;

}  // namespace

PlainPath::PlainPath(net::Loop& loop, cache::Wire wire, cache::Caches& caches, metrics::Registry& registry,
                     const config::Policies& policies)
    : loop_(loop),
      wire_(wire),
      rereads_(wire),
      caches_(caches),
      counters_(registry.cache(metrics::kDefaultCache)),
      keep_ttl_(policies.keep_ttl()),
      flights_(counters_, policies.wait()),
      timer_(loop, [this] {
        flights_.expire(loop_.now());
        follow_flights();
      }) {}

void PlainPath::reload(const config::Policies& policies) {
  keep_ttl_ = policies.keep_ttl();
  flights_.set_wait(policies.wait());
}

void PlainPath::submit(Line& line, Slot slot, const command::Request& request, bool untouched) {
  const uint64_t index = take_ticket();
  Ticket& ticket = tickets_[index];
  ticket.line = &line;
  ticket.slot = slot;
  ticket.was_held = false;
  if (cache::has_unnamed_writes(*request.spec)) cache::Caches::begin_unnamed_writes(line);
  encode(request, untouched, wire_.router.begin(wire_.route(request)), ticket.note);
  wire_.router.commit(*this, index);
}

void PlainPath::encode(const command::Request& request, bool untouched, resp::Buffer& out, Note& note) {
  const command::Spec& spec = *request.spec;
  note.spec = &spec;
  note.db = request.db;
  note.protocol = request.protocol;
  note.access = cache::access_of(spec);
  note.untouched = untouched;
  if (note.access == Access::kRead) {
    for (const std::string_view word : request.args.subspan(1)) note.words.append(word);
  } else if (spec.writes) {
    for (const uint32_t position : request.keys) note.words.append(request.args[position]);
  }

  if (spec.id == command::Id::kSet && keep_ttl_ && !untouched && lifetime::needs_keep_ttl(request.args)) {
    ++counters_.keepttl_upgrades;
    wire_.prefix.encode(out, request, kKeepTtl);
  } else {
    wire_.encode(out, request);
  }
}

void PlainPath::on_reply(uint64_t tag, const upstream::Reply& reply) {
  Ticket& ticket = tickets_[tag];
  Line& line = *ticket.line;
  const Slot slot = ticket.slot;
  const Note& note = ticket.note;
  const command::Spec& spec = *note.spec;

  if (note.access == Access::kRead) {
    const size_t hits = find_misses(note, reply.frame);
    const bool pipelined = !missing_.empty() && line.caller.has_commands_behind(slot);
    if (!missing_.empty() && !pipelined && hold(tag)) return;
    count_read(line, note, hits, ticket.was_held ? metrics::From::kFill : metrics::From::kRedis, pipelined);
  } else if (spec.writes && !flights_.empty()) {
    observe_write(note);
  }

  if (cache::has_unnamed_writes(spec)) caches_.end_unnamed_writes(line, spec);
  return_ticket(tag);
  resp::Buffer stripped;
  line.answer_plain(slot, wire_.strip(spec, reply.frame, stripped));
}

void PlainPath::observe(const Line& line, const Note& note, std::string_view frame) {
  if (note.access == Access::kRead) {
    count_read(line, note, find_misses(note, frame), metrics::From::kRedis, false);
  } else if (note.spec->writes && !flights_.empty()) {
    observe_write(note);
  }
}

// Leaves the keys that the read did not find in `missing_`, and returns the number that it found.
size_t PlainPath::find_misses(const Note& note, std::string_view frame) {
  missing_.clear();
  const resp::Value reply(frame);
  if (reply.is_error()) return 0;
  if (note.spec->id != command::Id::kMGet) {
    if (!reply.is_null()) return 1;
    note.words.unpack(words_);
    missing_.push_back(words_.front());
    return 0;
  }
  note.words.unpack(words_);
  size_t count = 0;
  for (const resp::Value value : reply) {
    if (count == words_.size()) break;
    if (value.is_null()) missing_.push_back(words_[count]);
    ++count;
  }
  return count - missing_.size();
}

void PlainPath::count_read(const Line& line, const Note& note, size_t hits, metrics::From from,
                           bool pipelined) {
  counters_.hits[std::to_underlying(from)] += hits;
  if (missing_.empty()) return;
  counters_.misses += missing_.size();
  if (note.untouched || line.gone) return;
  for (const std::string_view key : missing_) flights_.missed(line.id, note.db, key, pipelined, loop_.now());
  follow_flights();
}

void PlainPath::observe_write(const Note& note) {
  note.words.unpack(words_);
  for (const std::string_view key : words_) end_flight(note.db, key, note.access);
  follow_flights();
}

void PlainPath::observe_write(int db, std::string_view key, Access access) {
  end_flight(db, key, access);
  follow_flights();
}

void PlainPath::end_flight(int db, std::string_view key, Access access) {
  if (access == Access::kDelete || access == Access::kExpiry) {
    flights_.deleted(db, key);
  } else {
    flights_.filled(db, key, loop_.now());
  }
}

bool PlainPath::hold(uint64_t index) {
  Ticket& ticket = tickets_[index];
  Line& line = *ticket.line;
  if (ticket.was_held || ticket.note.untouched || line.gone || draining_) return false;
  line.hold = flights_.hold(index, line.id, ticket.note.db, missing_, loop_.now());
  if (!line.hold) return false;
  ticket.was_held = true;
  ticket.held_at = loop_.now();
  line.caller.set_held(ticket.slot, true);
  follow_flights();
  return true;
}

void PlainPath::read_again(uint64_t index) {
  Ticket& ticket = tickets_[index];
  const Note& note = ticket.note;
  note.words.unpack(words_);
  words_.insert(words_.begin(), note.spec->name);
  command::find_keys(*note.spec, words_, positions_);
  const command::Request request{note.spec, words_, positions_, note.db, note.protocol};
  rereads_.send(request, *this, index);

  counters_.hold_duration.observe(loop_.now() - ticket.held_at);
  ticket.line->hold.reset();
  ticket.line->caller.set_held(ticket.slot, false);
}

void PlainPath::follow_flights() {
  rereads_.together([this] {
    while (const auto read = flights_.next_released()) read_again(*read);
  });
  const coalesce::Time deadline = flights_.next_deadline();
  if (deadline != coalesce::kNever && (!timer_.active() || deadline < timer_.deadline()))
    timer_.start_at(deadline);
}

void PlainPath::end_hold(Line& line) {
  flights_.release(*line.hold);
  follow_flights();
}

void PlainPath::end_all_holds() {
  flights_.release_all();
  follow_flights();
}

void PlainPath::hang_up(Line& line) {
  if (line.hold) end_hold(line);
  flights_.hang_up(line.id);
  follow_flights();
}

void PlainPath::drain() {
  draining_ = true;
  end_all_holds();
}

uint64_t PlainPath::take_ticket() {
  if (free_tickets_.empty()) {
    tickets_.emplace_back();
    return tickets_.size() - 1;
  }
  const uint64_t index = free_tickets_.back();
  free_tickets_.pop_back();
  return index;
}

void PlainPath::return_ticket(uint64_t index) {
  tickets_[index].note.words.clear();
  free_tickets_.push_back(index);
  if (words_.capacity() > kMostWordsKept) {
    words_ = std::vector<std::string_view>();
    missing_ = std::vector<std::string_view>();
    positions_ = std::vector<uint32_t>();
  }
  if (free_tickets_.size() > kMostTicketsKept && free_tickets_.size() == tickets_.size()) {
    tickets_ = std::vector<Ticket>();
    free_tickets_ = std::vector<uint64_t>();
  }
}

}  // namespace respite::dispatch
