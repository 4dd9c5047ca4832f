#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "cache/access.h"
#include "cache/rereads.h"
#include "cache/wire.h"
#include "coalesce/flights.h"
#include "dispatch/caller.h"
#include "dispatch/packed_words.h"
#include "net/timer.h"

namespace respite::cache {
class Caches;
}
namespace respite::config {
class Policies;
}

namespace respite::dispatch {

class Line;

// What has to be known about a command when its reply comes.
struct Note {
  const command::Spec* spec = nullptr;
  int db = 0;
  resp::Protocol protocol = resp::Protocol::kResp2;
  cache::Access access = cache::Access::kNone;
  bool untouched = false;
  // A read's arguments, to send it again, or a write's keys.
  PackedWords words;
};

// The way of commands with no key in `caches`: KEEPTTL, the prefix, and coalescing inside this sidecar.
// In steady traffic it allocates only for a read that is held.
class PlainPath final : upstream::ReplySink {
 public:
  PlainPath(net::Loop& loop, cache::Wire wire, cache::Caches& caches, metrics::Registry& registry,
            const config::Policies& policies);

  void reload(const config::Policies& policies);
  void submit(Line& line, Slot slot, const command::Request& request, bool untouched);

  // For a command that the client sends itself: `encode` it, then `observe` its reply.
  void encode(const command::Request& request, bool untouched, resp::Buffer& out, Note& note);
  void observe(const Line& line, const Note& note, std::string_view frame);
  // For a key that was written together with keys in `caches`.
  void observe_write(int db, std::string_view key, cache::Access access);

  // Sends the line's held read again, so that it stays ahead of the line's next command.
  void end_hold(Line& line);
  void end_all_holds();
  void hang_up(Line& line);
  void drain();

  [[nodiscard]] const coalesce::Shapes& shapes() const { return flights_.shapes(); }

 private:
  struct Ticket {
    Line* line = nullptr;
    Slot slot = 0;
    bool was_held = false;
    coalesce::Time held_at;
    Note note;
  };

  uint64_t take_ticket();
  void return_ticket(uint64_t index);
  void on_reply(uint64_t tag, const upstream::Reply& reply) override;
  bool hold(uint64_t index);
  void read_again(uint64_t index);
  size_t find_misses(const Note& note, std::string_view frame);
  void count_read(const Line& line, const Note& note, size_t hits, metrics::From from, bool pipelined);
  void observe_write(const Note& note);
  void end_flight(int db, std::string_view key, cache::Access access);
  void follow_flights();

  net::Loop& loop_;
  cache::Wire wire_;
  cache::Rereads rereads_;
  cache::Caches& caches_;
  metrics::CacheCounters& counters_;
  bool keep_ttl_;
  bool draining_ = false;
  coalesce::Flights flights_;
  net::Timer timer_;
  std::vector<Ticket> tickets_;
  std::vector<uint64_t> free_tickets_;

  // Scratch space.
  std::vector<std::string_view> words_;
  std::vector<std::string_view> missing_;
  std::vector<uint32_t> positions_;
};

}  // namespace respite::dispatch
