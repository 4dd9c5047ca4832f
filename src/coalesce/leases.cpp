#include "coalesce/leases.h"

#include <algorithm>

namespace respite::coalesce {
namespace {

// A key's entries in the tables, with its claim and its first miss.
constexpr size_t kKeyOverhead = sizeof(Key) + 320;
constexpr int kMostEvictions = 8;

}  // namespace

// A key's first claim is the sidecar's identity, so the record can vouch for misses that were forgotten. If
// they had a later claim, their fills are discarded.
Key* Leases::find_or_recall(const Subject& subject, Time now) {
  if (Key* known = find(subject.db, subject.key)) return known;
  const auto open = forgotten_.take(name_.of(subject.db, subject.key), now);
  if (!open) return nullptr;
  Key& key = add(subject);
  key.misses.recall(open->count, open->until - key.lease_time());
  key.claim = identity_;
  touch(key);
  return &key;
}

Key& Leases::find_or_add(const Subject& subject, Time now) {
  Key* known = find_or_recall(subject, now);
  if (known == nullptr) return add(subject);
  known->policy = subject.policy;
  return *known;
}

Key& Leases::add(const Subject& subject) {
  for (int attempt = 0; attempt < kMostEvictions && bytes_ > kMostBytes; ++attempt) {
    Entry& oldest = *keys_.begin();
    if (oldest.in_use() || oldest.dirty) {
      keys_.make_youngest(oldest);
    } else {
      const Misses& misses = oldest.misses;
      if (!misses.empty()) forgotten_.add(oldest.name, {misses.count(), misses.last() + oldest.lease_time()});
      forget(oldest);
    }
  }
  Entry& key = keys_.insert(name_.of(subject.db, subject.key));
  key.policy = subject.policy;
  key.db = subject.db;
  key.text = KeyName::key_in(key.name);
  bytes_ += kKeyOverhead + key.text.size();
  databases_.insert(subject.db);
  return key;
}

void Leases::forget(Key& key) {
  end_lease(key);
  key_timers_.erase({key.wake_at, &key});
  bytes_ -= kKeyOverhead + key.text.size();
  keys_.erase(static_cast<Entry&>(key));
}

void Leases::touch(Key& key) {
  if (!std::exchange(key.dirty, true)) dirty_keys_.push_back(&key);
}

// Reads go first, so that those that time out together share one question to Redis.
void Leases::advance(Time now) {
  while (!key_timers_.empty() && key_timers_.begin()->first <= now) {
    Key& key = *key_timers_.extract(key_timers_.begin()).value().second;
    key.wake_at = kNever;
    touch(key);
  }
  while (true) {
    if (!read_timers_.empty() && read_timers_.begin()->first <= now) {
      advance(*read_timers_.begin()->second, now);
    } else if (!dirty_keys_.empty()) {
      Key& key = *dirty_keys_.front();
      dirty_keys_.pop_front();
      advance(key, now);
    } else {
      return;
    }
  }
}

void Leases::advance(Key& key, Time now) {
  key.misses.expire(now, key.lease_time());
  if (key.lease && now >= key.lease->started + key.lease_time()) abandon_lease(key);
  if (key.misses.empty()) {
    key.missed_in_outage = false;
    key.fills_since_own_timeout.reset();
  }
  if (!key.ask && (key.must_claim || (!key.pending.empty() && now >= key.busy_until))) {
    ask(key, !key.must_claim && key.pending.front()->refresh);
  }
  key.must_spend &= !key.pending.empty();
  key.dirty = false;

  Time next = key.misses.next_expiry(key.lease_time());
  if (key.lease) next = std::min(next, key.lease->started + key.lease_time());
  if (!key.pending.empty() && now < key.busy_until) next = std::min(next, key.busy_until);
  if (now < key.no_refresh_until) next = std::min(next, key.no_refresh_until);
  if (next == kNever && !key.in_use()) return forget(key);
  if (next == key.wake_at) return;
  key_timers_.erase({key.wake_at, &key});
  key.wake_at = next;
  if (next != kNever) key_timers_.emplace(next, &key);
}

void Leases::ask(Key& key, bool refresh) {
  key.ask = {.claim = key.claim,
             .fresh_claim = key.claim.empty() ? identity_ : new_claim(),
             .may_lease = !draining_ && !key.pending.empty(),
             .force = std::exchange(key.must_claim, false),
             .spend = std::exchange(key.must_spend, false),
             .refresh = refresh};
  store_.acquire(key, key.subject(), *key.ask);
}

void Leases::stop_waiting(Key& key) {
  key.busy_until = key.no_refresh_until = Time::min();
  touch(key);
}

void Leases::take_lease(Key& key, Want& want, Time now) {
  end_lease(key);
  want.leased = true;
  key.lease = {.filler = want.read->client,
               .started = now,
               .for_hash = want.read->of_hash,
               .refresh_open = want.refresh};
  key.trigger = want.refresh ? metrics::Trigger::kEarly : metrics::Trigger::kMiss;
  fillers_.emplace(key.lease->filler, &key);
}

void Leases::end_lease(Key& key) {
  if (!key.lease) return;
  fillers_.erase({key.lease->filler, &key});
  key.lease.reset();
}

void Leases::abandon_lease(Key& key) {
  key.policy->counters.count_refresh(key.trigger, metrics::Result::kFailed);
  release(key);
}

void Leases::release(Key& key, bool written) {
  end_lease(key);
  stop_waiting(key);
  if (key.claim.empty()) return;
  // A fill or a question that is under way still relies on the claim.
  const bool drop_claim = key.misses.empty() && key.writes == 0 && !key.ask;
  store_.release(key.subject(), {.claim = key.claim, .written = written, .drop_claim = drop_claim});
  if (drop_claim) key.claim.clear();
}

// Its miss stays open, since a pool may bring the fill over another connection.
void Leases::hang_up(ClientId client) {
  while (true) {
    const auto next = fillers_.lower_bound({client, nullptr});
    if (next == fillers_.end() || next->first != client) return;
    // A client need not wait for the reply to its fill.
    if (next->second->writes > 0) {
      fillers_.erase(next);
    } else {
      abandon_lease(*next->second);
    }
  }
}

void Leases::drain() {
  draining_ = true;
  for (Key& key : keys_) {
    if (key.lease) release(key);
    for (Want* want : key.pending) make_urgent(*want->read);
  }
}

Read* Leases::next_decided() {
  if (decided_.empty()) return nullptr;
  Read* read = decided_.front();
  decided_.pop_front();
  return read;
}

Time Leases::next_deadline() const {
  return std::min(key_timers_.empty() ? kNever : key_timers_.begin()->first,
                  read_timers_.empty() ? kNever : read_timers_.begin()->first);
}

}  // namespace respite::coalesce
