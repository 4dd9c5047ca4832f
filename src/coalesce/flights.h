#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "coalesce/shapes.h"
#include "coalesce/table.h"
#include "coalesce/types.h"
#include "metrics/registry.h"

namespace respite::coalesce {

// Coalescing without configuration, inside one sidecar. A flight is a key between its miss and its fill.
//
// When Redis answers a read with nil, try `hold`; if the read is not held, report each key to `missed`.
// After any call, send every read that `next_released` gives to Redis again, and call `expire` at
// `next_deadline`. A read is held at most once.
class Flights {
 public:
  // The caller's own name for a read.
  using ReadId = uint64_t;
  using HoldId = uint64_t;

  static constexpr size_t kCapacity = 4096;
  static constexpr size_t kLongestKey = 1024;
  // How long fills are looked out for after a miss, if `wait` is shorter.
  static constexpr Duration kWatch = std::chrono::seconds(10);
  // The budget of wasted holds: this many new shapes at once, and one more for each interval.
  static constexpr int kTrials = 8;
  static constexpr Duration kTrialInterval = std::chrono::seconds(10);

  Flights(metrics::CacheCounters& counters, Duration wait) : counters_(counters), wait_(wait) {}

  void set_wait(Duration wait) { wait_ = wait; }

  // Holds the read until all of `keys`, its missing ones, are written, if that is likely to happen.
  std::optional<HoldId> hold(ReadId read, ClientId client, int db, std::span<const std::string_view> keys,
                             Time now);
  // `pipelined` says that the read could not be held because of the commands behind it.
  void missed(ClientId client, int db, std::string_view key, bool pipelined, Time now);

  // Call these once Redis has answered the write.
  void filled(int db, std::string_view key, Time now);
  void deleted(int db, std::string_view key);
  [[nodiscard]] bool empty() const { return flights_.empty(); }

  void release(HoldId hold);
  void release_all();
  // Each miss that the client owed goes to one waiter. Report no more misses of this client.
  void hang_up(ClientId client);

  void expire(Time now);
  [[nodiscard]] Time next_deadline() const;
  std::optional<ReadId> next_released();

  [[nodiscard]] const Shapes& shapes() const { return shapes_; }

 private:
  struct State {
    Time first_miss;
    // Of the current round. A miss after it starts another.
    Time deadline;
    ClientId filler = 0;
    bool filler_read_again = false;
    bool pipelined = false;
    uint32_t misses = 0;
    uint32_t fills = 0;
    bool saved_a_recompute = false;
    Duration recompute{};
    std::set<HoldId> waiters;
  };
  using Flight = Table<State>::Entry;

  struct Hold {
    ReadId read = 0;
    ClientId client = 0;
    std::vector<Flight*> flights;
  };

  Flight* find(int db, std::string_view key) {
    return key.size() > kLongestKey ? nullptr : flights_.find(name_.of(db, key));
  }
  Shape& shape(const Flight& flight) { return shapes_.of(KeyName::key_in(flight.name)); }
  bool is_worth_waiting_for(const Flight& flight, ClientId client, Time now);
  bool start_trial(Time now);
  void mark_useful(Shape& shape);
  void learn_from_fill(Flight& flight, Time now);
  void wake(Flight& flight);
  void time_out(Flight& flight);
  bool make_room();
  void forget(Flight& flight);

  metrics::CacheCounters& counters_;
  Duration wait_;
  Table<State> flights_;
  KeyName name_;
  Shapes shapes_;
  // The connected clients that have had a miss.
  std::unordered_set<ClientId> fillers_;
  std::map<HoldId, Hold> holds_;
  HoldId last_hold_ = 0;
  // The flights that have waiters, by deadline.
  std::set<std::pair<Time, Flight*>> awaited_;
  std::deque<ReadId> released_;
  Time next_sweep_ = kNever;
  // When the budget of wasted holds will be whole again.
  Time budget_whole_at_;
};

}  // namespace respite::coalesce
