#include "coalesce/misses.h"

#include <algorithm>

namespace respite::coalesce {
namespace {

constexpr int kGroupsPerLease = 128;
constexpr size_t kMostReaders = 16;

}  // namespace

void Misses::add(ClientId client, Time now, Duration lease) {
  if (empty() || now - groups_.back().first > lease / kGroupsPerLease) groups_.push_back({.first = now});
  groups_.back().last = now;
  ++groups_.back().count;

  std::erase_if(readers_, [client](const Reader& reader) { return reader.client == client; });
  if (readers_.size() == kMostReaders) readers_.erase(readers_.begin());
  readers_.push_back({client, now});
}

void Misses::retract() {
  if (!empty() && --groups_.back().count == 0) groups_.pop_back();
  forget_if_empty();
}

Time Misses::answer(ClientId client) {
  Time missed_at = groups_.front().first;
  // A faster fill may have closed this client's older miss.
  if (const auto reader = std::ranges::find(readers_, client, &Reader::client); reader != readers_.end()) {
    missed_at = std::min(missed_at, reader->last_miss);
  }
  if (--groups_.front().count == 0) groups_.erase(groups_.begin());
  forget_if_empty();
  return missed_at;
}

void Misses::expire(Time now, Duration lease) {
  if (now < next_expiry(lease)) return;
  std::erase_if(groups_, [&](const Group& group) { return now >= group.last + lease; });
  std::erase_if(readers_, [&](const Reader& reader) { return now >= reader.last_miss + lease; });
  forget_if_empty();
}

void Misses::outdate(Duration lease) {
  if (!empty()) outdated_until_ = groups_.back().last + lease;
}

bool Misses::include(ClientId client) const {
  return std::ranges::find(readers_, client, &Reader::client) != readers_.end();
}

void Misses::forget_if_empty() {
  if (!empty()) return;
  readers_.clear();
  outdated_until_ = Time::min();
}

}  // namespace respite::coalesce
