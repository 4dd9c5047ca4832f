#include <algorithm>
#include <array>
#include <ranges>
#include <utility>
#include <vector>

#include "coalesce/leases.h"

namespace respite::coalesce {

bool Leases::had_miss(ClientId client, const Subject& subject) {
  const Key* key = find(subject.db, subject.key);
  return key != nullptr && (key->misses.include(client) || (key->lease && key->lease->filler == client));
}

Write Leases::begin_write(ClientId client, const Subject& subject, Write::Kind kind, Time now) {
  Write write{.key = find_or_recall(subject, now), .client = client, .kind = kind};
  const bool is_fill = kind == Write::Kind::kFill;
  if (write.key == nullptr) {
    write.late = is_fill && forgotten_.may_have_lost(name_.of(subject.db, subject.key), now);
    return write;
  }
  Key& key = *write.key;
  ++key.writes;
  key.misses.expire(now, key.lease_time());
  if (kind == Write::Kind::kDelete) key.misses.outdate(key.lease_time());

  // A write that cannot be discarded must not close another client's miss, whose fill would then pass
  // unchecked.
  const bool is_expected = key.misses.include(client) || (key.lease && key.lease->for_hash);
  write.answers_miss = !key.misses.empty() && (is_fill || (kind == Write::Kind::kUpdate && is_expected));
  const bool refresh_was_open = key.lease && std::exchange(key.lease->refresh_open, false);
  if (!write.answers_miss) return write;

  write.refreshing = refresh_was_open;
  write.answers_outage = is_fill && key.missed_in_outage;
  write.late = is_fill && key.misses.are_outdated(now);
  if (is_fill && !write.late) write.claim = key.claim;
  write.since_miss = now - key.misses.answer(client, now);
  learn_from_fill(key, now);
  return write;
}

void Leases::learn_from_fill(Key& key, Time now) {
  if (key.fills_since_own_timeout)
    shapes_.of(key.text).waits_for_itself = ++*key.fills_since_own_timeout == 1;
  if (!key.lease) return;
  Policy& policy = *key.policy;
  const Duration recompute = now - key.lease->started;
  policy.counters.refresh_duration.observe(recompute);
  if (key.trigger == metrics::Trigger::kMiss && recompute > policy.cache.wait) {
    ++policy.fills_after_wait;
    policy.longest_recompute = std::max(policy.longest_recompute, recompute);
  }
}

void Leases::hand_over(const Write& write, std::string_view value) {
  for (Want* want : std::ranges::to<std::vector>(write.key->pending)) {
    if (want->refresh || want->read->sealed_ || want->read->of_hash) continue;
    want->value = value;
    resolve(*want, Want::State::kGiven);
  }
}

void Leases::end_write(const Write& write, Write::Outcome outcome) {
  if (write.key == nullptr) return;
  Key& key = *write.key;
  --key.writes;
  stop_waiting(key);
  if (write.answers_miss) {
    constexpr std::array kResults = {metrics::Result::kFilled, metrics::Result::kDiscarded,
                                     metrics::Result::kFailed};
    key.policy->counters.count_refresh(key.trigger, kResults[std::to_underlying(outcome)]);
  }

  if (outcome == Write::Outcome::kDone && write.answers_miss) {
    for (Want* want : std::ranges::to<std::vector>(key.pending)) {
      if (takes_presence(*want->read)) resolve(*want, Want::State::kPresent);
    }
  }
  // While older fills drain away, the waiters stay behind the current filler: each new miss would be one more
  // fill to discard.
  const bool others_to_come = outcome == Write::Outcome::kDiscarded && !key.misses.empty();
  if (others_to_come && key.lease && key.lease->filler != write.client) return;
  if (key.lease || write.answers_miss) release(key, outcome == Write::Outcome::kDone);
}

void Leases::flushed(std::optional<int> db) {
  for (Key& key : keys_) {
    if (db && key.db != *db) continue;
    key.misses.outdate(key.lease_time());
    if (key.lease) release(key);
    stop_waiting(key);
  }
}

}  // namespace respite::coalesce
