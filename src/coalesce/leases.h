#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "coalesce/forgotten.h"
#include "coalesce/key.h"
#include "coalesce/lease_store.h"
#include "coalesce/policy.h"
#include "coalesce/read.h"
#include "coalesce/shapes.h"
#include "coalesce/table.h"

namespace respite::coalesce {

// One write of one key, between `begin_write` and `end_write`.
struct Write {
  enum class Kind : uint8_t {
    kFill,    // May be discarded.
    kUpdate,  // Any other write of a value.
    kExpiry,
    kDelete,  // The caller removes the key's record first.
  };
  enum class Outcome : uint8_t { kDone, kDiscarded, kFailed };

  Key* key = nullptr;
  ClientId client = 0;
  Kind kind = Kind::kUpdate;
  bool answers_miss = false;
  bool answers_outage = false;
  bool refreshing = false;
  Duration since_miss{};
  // A fill that is known to be late must become a delete. One with a claim must become a delete, atomically,
  // if the record no longer has that claim.
  bool late = false;
  std::string claim;
};

// Coalescing on `caches` keys, across the fleet: who gets a miss, who waits, and which fills are too late.
//
// Calls report events. After each, or several, call `advance`, then take every read from `next_decided`, and
// call `advance` again at `next_deadline`. A decided read is either sent to Redis again and its reply given
// to `missing`, or passed to `finish` and answered. It must stay where it is until then.
class Leases {
 public:
  // How long a hold may go on once another key's reply is stuck behind it.
  static constexpr Duration kGrace = std::chrono::milliseconds(2);
  // Past this, the oldest keys that nothing is waiting for are moved to Forgotten.
  static constexpr size_t kMostBytes = size_t{16} << 20;

  // No other sidecar may have the same `identity`, ever.
  Leases(LeaseStore& store, std::string identity) : store_(store), identity_(std::move(identity)) {}

  // Reads (leases_reads.cpp). `keys` are those that Redis's latest reply lacks, at least one.
  void missing(Read& read, std::span<const Subject> keys, Time now);
  // For a read that found all its keys: those that are due and `may_refresh`.
  void due(Read& read, std::span<const Subject> keys, Time now);
  [[nodiscard]] bool may_refresh(const Subject& subject, Time now);
  // A later command of its client would be overtaken if the read were sent again.
  void seal(Read& read);
  // Another reply is stuck behind the read.
  void hurry(Read& read, Time now);
  // Its client has left, or gets an error or only hits: takes back its misses, and decides it if it is
  // undecided.
  void cancel(Read& read);
  // A decided read is sent again for other keys: takes back its misses, and lets it wait out its deadline.
  void redirect(Read& read);
  void finish(Read& read);
  // A miss that has been handed out already, as under WATCH.
  void missed(ClientId client, const Subject& subject, Time now);

  // Writes (leases_writes.cpp).
  [[nodiscard]] bool had_miss(ClientId client, const Subject& subject);
  [[nodiscard]] Write begin_write(ClientId client, const Subject& subject, Write::Kind kind, Time now);
  // Before `end_write`: gives the waiters the value of a fill that Redis could not take.
  void hand_over(const Write& write, std::string_view value);
  void end_write(const Write& write, Write::Outcome outcome);
  void flushed(std::optional<int> db);

  // From Redis (leases_answers.cpp).
  void answered(Key& key, Answer answer, Time now);
  void changed(std::string_view key, bool only_its_record);
  void anything_changed();

  // Cancel the client's reads first.
  void hang_up(ClientId client);
  // Holds nothing and takes no lease from now on.
  void drain();

  void advance(Time now);
  Read* next_decided();
  [[nodiscard]] Time next_deadline() const;

  [[nodiscard]] size_t size() const { return keys_.size(); }

 private:
  using Entry = Table<Key>::Entry;

  Key* find(int db, std::string_view key) { return keys_.find(name_.of(db, key)); }
  Key* find_or_recall(const Subject& subject, Time now);
  Key& find_or_add(const Subject& subject, Time now);
  Key& add(const Subject& subject);
  std::string new_claim() { return identity_ + std::to_string(++claims_made_); }
  void forget(Key& key);
  void touch(Key& key);
  void advance(Key& key, Time now);
  void ask(Key& key, bool refresh);
  void stop_waiting(Key& key);
  void take_lease(Key& key, Want& want, Time now);
  void end_lease(Key& key);
  void abandon_lease(Key& key);
  void release(Key& key, bool written = false);

  void begin_round(Read& read, std::span<const Subject> keys, bool refresh, Time now);
  void enqueue(Want& want);
  void block(Want& want);
  void resolve(Want& want, Want::State state);
  void drop(Want& want);
  void make_urgent(Read& read);
  void time_out(Read& read, Time now);
  void advance(Read& read, Time now);
  void wake_at(Read& read, Time time);
  void hold(Read& read);
  void decide(Read& read, bool read_again);
  [[nodiscard]] static bool takes_presence(const Read& read);

  [[nodiscard]] static Answer decide_alone(const Key& key, const Ask& ask, Time now);
  void share_out(Key& key, const Answer& answer, Time now);
  void share_out_refresh(Key& key, const Answer& answer, Time now);
  bool give_miss(Want& want, Time now);
  void learn_from_fill(Key& key, Time now);

  LeaseStore& store_;
  std::string identity_;
  uint64_t claims_made_ = 0;
  bool draining_ = false;

  Table<Key> keys_;
  size_t bytes_ = 0;
  Forgotten forgotten_;
  KeyName name_;
  // Redis does not say in which database a key changed.
  std::set<int> databases_;
  Shapes shapes_;
  std::set<std::pair<ClientId, Key*>> fillers_;

  std::deque<Key*> dirty_keys_;
  std::set<std::pair<Time, Key*>> key_timers_;
  // Reads that are due at the same time keep the order in which they came.
  std::multimap<Time, Read*> read_timers_;
  std::deque<Read*> decided_;
};

}  // namespace respite::coalesce
