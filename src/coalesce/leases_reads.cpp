#include <algorithm>
#include <unordered_set>

#include "coalesce/leases.h"

namespace respite::coalesce {
namespace {

// A key may exist and still read as nil, as a list does in MGET, so reading again has to stop somewhere.
constexpr int kMostRounds = 4;

}  // namespace

void Leases::missing(Read& read, std::span<const Subject> keys, Time now) {
  if (!read.wants_.empty()) {
    std::unordered_set<std::string_view> still_missing;
    for (const Subject& subject : keys) still_missing.insert(subject.key);
    for (auto want = read.wants_.begin(); want != read.wants_.end();) {
      if (still_missing.contains(want->first)) {
        ++want;
      } else {
        drop(want->second);
        want = read.wants_.erase(want);
      }
    }
  }
  begin_round(read, keys, false, now);
}

void Leases::due(Read& read, std::span<const Subject> keys, Time now) { begin_round(read, keys, true, now); }

bool Leases::may_refresh(const Subject& subject, Time now) {
  if (draining_ || subject.policy->rate.next_turn(now) > now) return false;
  const Key* key = find(subject.db, subject.key);
  return key == nullptr || (!key->in_use() && !key->lease && now >= key->no_refresh_until);
}

void Leases::begin_round(Read& read, std::span<const Subject> keys, bool refresh, Time now) {
  ++read.rounds_;
  read.undecided_ = true;
  read.read_again_ = read.held_ = false;
  bool urgent = draining_ || !takes_presence(read);
  for (const Subject& subject : keys) {
    read.deadline_ = std::min(read.deadline_, now + subject.policy->cache.wait);
    const auto [entry, is_new] = read.wants_.try_emplace(std::string(subject.key));
    Want& want = entry->second;
    if (is_new) {
      want = {.read = &read, .key = &find_or_add(subject, now), .refresh = refresh};
      ++want.key->wants;
    } else if (want.state != Want::State::kPresent || read.of_hash) {
      continue;
    }
    enqueue(want);

    auto& lease = want.key->lease;
    if (lease && lease->filler == read.client && !std::exchange(lease->filler_read_again, true)) {
      urgent |= shapes_.of(subject.key).waits_for_itself;
    }
  }
  if (!refresh && (urgent || read.urgent_)) {
    read.urgent_ = false;
    make_urgent(read);
  }
  wake_at(read, Time::min());
}

// Whether the read may be sent again on the news that its key is there.
bool Leases::takes_presence(const Read& read) { return !read.sealed_ && read.rounds_ < kMostRounds; }

void Leases::enqueue(Want& want) {
  Key& key = *want.key;
  want.state = Want::State::kPending;
  want.place = key.pending.insert(key.pending.end(), &want);
  ++want.read->pending_;
  if (key.busy_until != Time::min() && !want.refresh) block(want);
  touch(key);
}

void Leases::block(Want& want) {
  if (std::exchange(want.blocked, true)) return;
  ++want.read->blocked_;
  wake_at(*want.read, Time::min());
}

void Leases::resolve(Want& want, Want::State state) {
  Read& read = *want.read;
  want.key->pending.erase(want.place);
  want.state = state;
  --read.pending_;
  if (std::exchange(want.blocked, false)) --read.blocked_;
  read.read_again_ |= state == Want::State::kPresent && !want.refresh;
  wake_at(read, Time::min());
}

// For a want that its client will not see the outcome of.
void Leases::drop(Want& want) {
  Key& key = *want.key;
  if (want.state == Want::State::kPending) resolve(want, Want::State::kPresent);
  if (want.state == Want::State::kMiss) key.misses.retract();
  if (want.leased && key.lease && key.lease->filler == want.read->client) release(key);
  --key.wants;
  touch(key);
}

void Leases::make_urgent(Read& read) {
  if (std::exchange(read.urgent_, true)) return;
  for (auto& [name, want] : read.wants_) {
    if (want.state != Want::State::kPending || want.refresh) continue;
    want.key->must_claim = true;
    touch(*want.key);
  }
}

void Leases::seal(Read& read) {
  if (std::exchange(read.sealed_, true) || !read.undecided_) return;
  for (auto& [name, want] : read.wants_) {
    if (want.state == Want::State::kPresent && !want.refresh && !read.of_hash) enqueue(want);
  }
  read.urgent_ = false;
  make_urgent(read);
}

void Leases::hurry(Read& read, Time now) {
  if (read.is_hurried()) return;
  read.cut_off_ = now + kGrace;
  if (read.undecided_) wake_at(read, Time::min());
}

void Leases::cancel(Read& read) {
  for (auto& [name, want] : read.wants_) drop(want);
  read.wants_.clear();
  if (read.undecided_) decide(read, false);
}

void Leases::redirect(Read& read) {
  cancel(read);
  read.urgent_ = false;
}

void Leases::finish(Read& read) {
  for (auto& [name, want] : read.wants_) {
    --want.key->wants;
    touch(*want.key);
  }
  read.wants_.clear();
}

void Leases::missed(ClientId client, const Subject& subject, Time now) {
  Key& key = find_or_add(subject, now);
  subject.policy->rate.take_turn(now, now);
  key.misses.add(client, now, key.lease_time());
  key.must_claim = true;
  touch(key);
}

void Leases::advance(Read& read, Time now) {
  if (read.pending_ == 0) {
    if (now >= read.turn_) return decide(read, (read.read_again_ || read.held_) && takes_presence(read));
    hold(read);
    return wake_at(read, read.turn_);
  }
  const Time end = std::min(read.deadline_, read.cut_off_);
  if (!read.urgent_ && now >= end) time_out(read, now);
  if (!read.urgent_ && read.blocked_ == read.pending_) hold(read);
  wake_at(read, read.urgent_ ? kNever : end);
}

void Leases::time_out(Read& read, Time now) {
  bool uncounted = true;
  for (auto& [name, want] : read.wants_) {
    if (!want.blocked) continue;
    Key& key = *want.key;
    if (now < read.deadline_) {
      key.policy->holds_cut_short += std::exchange(uncounted, false) ? 1 : 0;
    } else if (read.held_) {
      key.policy->counters.hold_timeouts += std::exchange(uncounted, false) ? 1 : 0;
      key.must_spend = true;
      if (key.lease && key.lease->filler == read.client) key.fills_since_own_timeout = 0;
    }
  }
  make_urgent(read);
}

void Leases::hold(Read& read) {
  if (!std::exchange(read.held_, true)) read.on_held();
}

void Leases::decide(Read& read, bool read_again) {
  wake_at(read, kNever);
  read.undecided_ = false;
  read.read_again_ = read_again;
  decided_.push_back(&read);
}

void Leases::wake_at(Read& read, Time time) {
  if (read.timer_) {
    if ((*read.timer_)->first == time) return;
    read_timers_.erase(*read.timer_);
  }
  read.timer_ = time == kNever ? std::nullopt : std::optional(read_timers_.emplace(time, &read));
}

}  // namespace respite::coalesce
