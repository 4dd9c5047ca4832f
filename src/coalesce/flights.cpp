#include "coalesce/flights.h"

#include <algorithm>

namespace respite::coalesce {
namespace {

constexpr Duration kSweepInterval = std::chrono::seconds(1);
constexpr int kEvictionAttempts = 8;

}  // namespace

std::optional<Flights::HoldId> Flights::hold(ReadId read, ClientId client, int db,
                                             std::span<const std::string_view> keys, Time now) {
  Hold hold{.read = read, .client = client};
  for (const std::string_view key : keys) {
    Flight* flight = find(db, key);
    if (flight == nullptr || !is_worth_waiting_for(*flight, client, now)) return std::nullopt;
    hold.flights.push_back(flight);
  }
  const HoldId id = ++last_hold_;
  for (Flight* flight : hold.flights) {
    flight->waiters.insert(id);
    awaited_.emplace(flight->deadline, flight);
  }
  holds_.emplace(id, std::move(hold));
  return id;
}

bool Flights::is_worth_waiting_for(const Flight& flight, ClientId client, Time now) {
  if (flight.fills > 0 || now >= flight.deadline || !fillers_.contains(flight.filler)) return false;
  Shape& known = shape(flight);
  if (client == flight.filler) {
    return known.stampeding && (!known.waits_for_itself || flight.filler_read_again);
  }
  if (known.holds == Shape::Holds::kUntried) {
    if (!start_trial(now)) return false;
    known.holds = Shape::Holds::kOnTrial;
  }
  return known.holds != Shape::Holds::kWasted;
}

// A trial is paid for in advance, or any number of new shapes could be held before the first timed out.
bool Flights::start_trial(Time now) {
  const Time whole_at = std::max(budget_whole_at_, now) + kTrialInterval;
  if (whole_at > now + kTrials * kTrialInterval) return false;
  budget_whole_at_ = whole_at;
  return true;
}

void Flights::mark_useful(Shape& shape) {
  if (shape.holds == Shape::Holds::kOnTrial) budget_whole_at_ -= kTrialInterval;
  shape.holds = Shape::Holds::kUseful;
}

void Flights::missed(ClientId client, int db, std::string_view key, bool pipelined, Time now) {
  if (key.size() > kLongestKey) return;
  const std::string_view name = name_.of(db, key);
  Flight* flight = flights_.find(name);
  if (flight != nullptr && flight->fills > 0) {
    forget(*flight);
    flight = nullptr;
  }
  if (flight == nullptr) {
    if (!make_room()) return;
    flight = &flights_.insert(name);
    flight->first_miss = now;
    next_sweep_ = std::min(next_sweep_, now + kSweepInterval);
  }

  if (flight->waiters.empty() && (now >= flight->deadline || !fillers_.contains(flight->filler))) {
    flight->deadline = now + wait_;
    flight->filler = client;
    flight->filler_read_again = false;
    fillers_.insert(client);
  } else if (flight->filler == client) {
    flight->filler_read_again = true;
  }
  ++flight->misses;
  flight->pipelined |= pipelined;
}

void Flights::filled(int db, std::string_view key, Time now) {
  Flight* flight = find(db, key);
  if (flight == nullptr) return;
  learn_from_fill(*flight, now);
  wake(*flight);
}

void Flights::learn_from_fill(Flight& flight, Time now) {
  if (flight.fills == flight.misses) return;
  ++flight.fills;
  counters_.count_refresh(metrics::Trigger::kMiss, metrics::Result::kFilled);
  if (flight.fills == 1) {
    flight.recompute = now - flight.first_miss;
    flight.saved_a_recompute = !flight.waiters.empty();
    counters_.refresh_duration.observe(flight.recompute);
    if (!flight.saved_a_recompute) return;
  }

  Shape& known = shape(flight);
  if (flight.fills == (flight.saved_a_recompute ? 1 : 2)) ++known.stampedes;
  known.recompute = std::max(known.recompute, flight.recompute);
  known.multiplexed |= flight.pipelined;
  if (flight.fills == 1) {
    mark_useful(known);
    return;
  }
  ++known.wasted_recomputes;
  if (flight.recompute < wait_) {
    mark_useful(known);
    known.stampeding = true;
  }
}

void Flights::deleted(int db, std::string_view key) {
  Flight* flight = find(db, key);
  if (flight == nullptr) return;
  wake(*flight);
  flights_.erase(*flight);
}

// Releases the waiters for which this was the last missing key.
void Flights::wake(Flight& flight) {
  awaited_.erase({flight.deadline, &flight});
  for (const HoldId id : std::exchange(flight.waiters, {})) {
    auto& flights = holds_.at(id).flights;
    std::erase(flights, &flight);
    if (flights.empty()) release(id);
  }
}

void Flights::release(HoldId hold) {
  const auto node = holds_.extract(hold);
  if (node.empty()) return;
  for (Flight* flight : node.mapped().flights) {
    flight->waiters.erase(hold);
    if (flight->waiters.empty()) awaited_.erase({flight->deadline, flight});
  }
  released_.push_back(node.mapped().read);
}

void Flights::release_all() {
  while (!holds_.empty()) release(holds_.begin()->first);
}

void Flights::hang_up(ClientId client) {
  if (fillers_.erase(client) == 0) return;
  std::vector<Flight*> orphans;
  for (const auto& [deadline, flight] : awaited_) {
    if (flight->filler == client) orphans.push_back(flight);
  }
  for (Flight* flight : orphans) {
    if (flight->waiters.empty() || flight->filler != client) continue;
    const HoldId heir = *flight->waiters.begin();
    const Hold& hold = holds_.at(heir);
    // An MGET inherits all the misses that it was waiting for.
    for (Flight* awaited : hold.flights) {
      if (awaited->filler == client) awaited->filler = hold.client;
    }
    fillers_.insert(hold.client);
    release(heir);
  }
}

void Flights::time_out(Flight& flight) {
  Shape& known = shape(flight);
  known.holds = Shape::Holds::kWasted;
  known.stampeding = false;
  while (!flight.waiters.empty()) {
    const HoldId id = *flight.waiters.begin();
    known.waits_for_itself |= holds_.at(id).client == flight.filler;
    ++counters_.hold_timeouts;
    release(id);
  }
}

void Flights::expire(Time now) {
  while (!awaited_.empty() && awaited_.begin()->first <= now) time_out(*awaited_.begin()->second);
  if (now < next_sweep_) return;
  for (auto next = flights_.begin(); next != flights_.end();) {
    Flight& flight = *next++;
    if (now < flight.first_miss + std::max(kWatch, wait_)) break;
    if (flight.waiters.empty()) forget(flight);
  }
  next_sweep_ = flights_.empty() ? kNever : now + kSweepInterval;
}

Time Flights::next_deadline() const {
  return awaited_.empty() ? next_sweep_ : std::min(next_sweep_, awaited_.begin()->first);
}

std::optional<Flights::ReadId> Flights::next_released() {
  if (released_.empty()) return std::nullopt;
  const ReadId read = released_.front();
  released_.pop_front();
  return read;
}

bool Flights::make_room() {
  for (int attempt = 0; attempt < kEvictionAttempts && flights_.size() == kCapacity; ++attempt) {
    Flight& oldest = *flights_.begin();
    if (oldest.waiters.empty()) {
      forget(oldest);
    } else {
      flights_.make_youngest(oldest);
    }
  }
  return flights_.size() < kCapacity;
}

void Flights::forget(Flight& flight) {
  if (flight.fills == 0) counters_.count_refresh(metrics::Trigger::kMiss, metrics::Result::kFailed);
  flights_.erase(flight);
}

}  // namespace respite::coalesce
