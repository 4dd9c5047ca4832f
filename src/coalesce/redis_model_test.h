#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "coalesce/lease_store.h"

namespace respite::coalesce::simulation {

using namespace std::chrono_literals;

// A fake clock, and the events that wait for it.
class World {
 public:
  explicit World(unsigned seed, Duration longest_delay = 0ms)
      : random_(seed), longest_delay_(longest_delay) {}

  [[nodiscard]] Time now() const { return now_; }
  void at(Time time, std::function<void()> event) { events_.emplace(std::max(time, now_), std::move(event)); }
  void after(Duration delay, std::function<void()> event) { at(now_ + delay, std::move(event)); }

  // Delivers after a random delay, but not before what was sent earlier. `stream` is its latest arrival.
  void send(Time& stream, std::function<void()> event) {
    stream = std::max(stream, now_ + up_to(longest_delay_));
    at(stream, std::move(event));
  }

  void run_for(Duration span) {
    const Time end = now_ + span;
    while (!events_.empty() && events_.begin()->first <= end) {
      const auto next = events_.extract(events_.begin());
      now_ = next.key();
      next.mapped()();
    }
    now_ = end;
  }

  size_t below(size_t limit) { return random_() % limit; }
  bool one_in(size_t times) { return times != 0 && below(times) == 0; }
  Duration up_to(Duration most) { return Duration(below(most.count() + 1)); }

 private:
  Time now_ = Time() + 1h;
  std::multimap<Time, std::function<void()>> events_;
  std::mt19937_64 random_;
  Duration longest_delay_;
};

// Redis with client tracking, and the scripts of src/cache, which the proto-tests run on real servers.
class Redis {
 public:
  struct Value {
    int version = 0;
    Time expiry;
  };
  using Tracker = std::function<void(const std::string& key, bool only_its_record)>;

  explicit Redis(World& world) : world_(world) {}

  std::optional<Value> get(const std::string& key) {
    const auto& value = keys_[key].value;
    return value && world_.now() < value->expiry ? value : std::nullopt;
  }
  void set(const std::string& key, std::optional<Value> value) {
    if (!value && !get(key)) return;
    keys_[key].value = value;
    notify(key, false);
  }
  void revoke(const std::string& key) {
    if (std::exchange(keys_[key].record, {}).claims.empty()) return;
    notify(key, true);
  }
  bool has_claim(const std::string& key, const std::string& claim) {
    const auto& claims = keys_[key].record.claims;
    return claims.contains(claim) && world_.now() < claims.at(claim);
  }

  Answer acquire(const Tracker& tracker, const std::string& key, const Ask& ask, const Policy& policy) {
    track(tracker, key);
    Record& record = keys_[key].record;
    const Time now = world_.now();
    const auto value = get(key);
    const bool present = value.has_value();
    const Duration left = std::max(record.until, now) - now;
    const bool free = left == 0ms;
    if (ask.refresh) {
      const Duration wait = std::max(left, record.rest - now);
      const bool due = present && value->expiry - now <= policy.refresh_window();
      if (!due || wait > 0ms) return {Answer::Kind::kNothing, present, "", wait};
    } else if (!ask.force && (present || !(free || record.spent || ask.spend))) {
      return {Answer::Kind::kNothing, present, "", left};
    }
    if (is_full) return {};

    const std::string claim = has_claim(key, ask.claim) ? ask.claim : ask.fresh_claim;
    record.claims[claim] = now + policy.cache.lease + 1s;
    notify(key, true);
    if (!free) {
      record.spent |= ask.spend;
      return {Answer::Kind::kClaimed, present, claim, record.spent ? Duration() : left};
    }
    if (!ask.may_lease || (present && !ask.refresh)) return {Answer::Kind::kClaimed, present, claim};
    record.holder = claim;
    record.until = now + policy.cache.lease;
    record.spent = false;
    return {Answer::Kind::kLeased, present, claim, policy.cache.lease};
  }

  void release(const Tracker& tracker, const std::string& key, const Release& release, const Policy& policy) {
    track(tracker, key);
    Record& record = keys_[key].record;
    const auto value = get(key);
    if (release.only_if_present && !value) return;
    const bool held = record.holder == release.claim;
    if (held) record = {.claims = record.claims, .rest = record.rest};
    const bool dropped = release.drop_claim && record.claims.erase(std::string(release.claim)) > 0;
    if (value && release.written && policy.refreshes()) {
      record.rest = world_.now() + (value->expiry - world_.now() - policy.stale_for()) / 2;
    }
    if (held || dropped) notify(key, true);
  }

  // Out of memory, it gives no leases.
  bool is_full = false;

 private:
  struct Record {
    std::map<std::string, Time> claims;
    std::string holder;
    Time until;
    bool spent = false;
    Time rest;
  };
  struct Slot {
    std::optional<Value> value;
    Record record;
    // Of the key, and of its record. A tracker hears of one change only.
    std::array<std::vector<const Tracker*>, 2> trackers;
  };

  void track(const Tracker& tracker, const std::string& key) {
    for (auto& trackers : keys_[key].trackers) {
      if (std::ranges::count(trackers, &tracker) == 0) trackers.push_back(&tracker);
    }
  }
  // As in Redis, a command's own reply is sent before the pushes that it causes.
  void notify(const std::string& key, bool record) {
    for (const Tracker* tracker : std::exchange(keys_[key].trackers.at(record ? 1 : 0), {})) {
      world_.after(0ms, [tracker, key, record] { (*tracker)(key, record); });
    }
  }

  World& world_;
  std::map<std::string, Slot> keys_;
};

}  // namespace respite::coalesce::simulation
