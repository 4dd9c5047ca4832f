#include <algorithm>
#include <ranges>
#include <vector>

#include "coalesce/leases.h"

namespace respite::coalesce {
namespace {

// Between attempts to refresh a key while Redis gives no leases.
constexpr Duration kRefreshRetry = std::chrono::seconds(1);

}  // namespace

void Leases::answered(Key& key, Answer answer, Time now) {
  const Ask ask = *std::exchange(key.ask, std::nullopt);
  if (ask.spend && key.lease) key.lease->spent = true;
  if (answer.kind == Answer::Kind::kUnavailable) answer = decide_alone(key, ask, now);
  if (!answer.claim.empty() && answer.claim != key.claim) {
    // Only a delete takes a claim out of the record before its time.
    if (!key.claim.empty()) key.misses.outdate(key.lease_time());
    key.claim = answer.claim;
  }
  key.busy_until = Time::min();
  touch(key);
  if (ask.refresh) {
    share_out_refresh(key, answer, now);
  } else {
    share_out(key, answer, now);
  }
}

// What the record would have said if this sidecar were the only one.
Answer Leases::decide_alone(const Key& key, const Ask& ask, Time now) {
  if (ask.refresh) return {.kind = Answer::Kind::kNothing, .left = kRefreshRetry};
  const Duration left = key.lease ? key.lease->started + key.lease_time() - now : Duration(0);
  if (left <= Duration(0)) return {.kind = ask.may_lease ? Answer::Kind::kLeased : Answer::Kind::kClaimed};
  if (key.lease->spent) return {.kind = Answer::Kind::kClaimed};
  return {.kind = ask.force ? Answer::Kind::kClaimed : Answer::Kind::kNothing, .left = left};
}

void Leases::share_out(Key& key, const Answer& answer, Time now) {
  const bool claimed = answer.kind != Answer::Kind::kNothing;
  const bool busy = !claimed && !answer.present;
  const bool nobody_to_wait_for = answer.kind == Answer::Kind::kClaimed && answer.left == Duration(0);
  bool lease_to_give = answer.kind == Answer::Kind::kLeased;
  if (busy) key.busy_until = now + answer.left;

  // The lease goes to a reader that gets a miss in any case, if there is one.
  std::vector<Want*> wants(key.pending.begin(), key.pending.end());
  std::ranges::stable_partition(wants, [](const Want* want) { return want->read->urgent_; });
  bool unserved = false;
  for (Want* want : wants) {
    const Read& read = *want->read;
    if (want->refresh || (answer.present && (takes_presence(read) || read.of_hash))) {
      resolve(*want, Want::State::kPresent);
    } else if (claimed && (read.urgent_ || lease_to_give || nobody_to_wait_for)) {
      if (give_miss(*want, now) && std::exchange(lease_to_give, false)) take_lease(key, *want, now);
    } else if (read.urgent_) {
      unserved = true;
    } else {
      block(*want);
    }
  }
  key.must_claim = unserved || (key.must_claim && !claimed && !key.misses.empty());
  key.must_spend = key.must_spend && answer.left > Duration(0);
  if (lease_to_give || (draining_ && key.lease)) release(key);
}

void Leases::share_out_refresh(Key& key, const Answer& answer, Time now) {
  bool lease_to_give = answer.kind == Answer::Kind::kLeased;
  if (!lease_to_give) key.no_refresh_until = now + answer.left;
  for (Want* want : std::ranges::to<std::vector>(key.pending)) {
    if (!want->refresh) continue;
    if (lease_to_give && !draining_ && !want->read->sealed_ && key.policy->rate.next_turn(now) <= now) {
      give_miss(*want, now);
      take_lease(key, *want, now);
      lease_to_give = false;
    } else {
      resolve(*want, Want::State::kPresent);
    }
  }
  if (lease_to_give) release(key);
}

bool Leases::give_miss(Want& want, Time now) {
  Read& read = *want.read;
  Key& key = *want.key;
  const std::optional<Time> turn = key.policy->rate.take_turn(now, read.deadline_);
  read.turn_ = std::max(read.turn_, turn.value_or(read.deadline_));
  resolve(want, turn ? Want::State::kMiss : Want::State::kRefused);
  // A client that must recompute one key is not held for its others.
  make_urgent(read);
  if (!turn) return false;
  key.misses.add(read.client, now, key.lease_time());
  key.missed_in_outage |= read.in_outage;
  // Other sidecars may be deleting the key unseen. No record has this claim, so the fill cannot land.
  if (read.in_outage && key.claim.empty()) key.claim = new_claim();
  return true;
}

void Leases::changed(std::string_view key, bool only_its_record) {
  for (const int db : databases_) {
    Key* known = find(db, key);
    if (known == nullptr) continue;
    stop_waiting(*known);
    // This sidecar's own writes end the lease when they are answered.
    if (only_its_record || !known->lease || known->writes > 0 || known->claim.empty()) continue;
    known->lease->refresh_open = false;
    store_.release(known->subject(), {.claim = known->claim, .written = true, .only_if_present = true});
  }
}

void Leases::anything_changed() {
  for (Key& key : keys_) stop_waiting(key);
}

}  // namespace respite::coalesce
