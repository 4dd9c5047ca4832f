#include "coalesce/misses.h"

#include <algorithm>
#include <utility>

namespace respite::coalesce {
namespace {

constexpr int kGroupsPerLease = 128;
constexpr size_t kMostReaders = 16;

}  // namespace

void Misses::add(ClientId client, Time now, Duration lease) {
  if (std::exchange(burst_is_over_, false)) burst_began_ = now;
  if (empty() || now - groups_.back().first > lease / kGroupsPerLease) groups_.push_back({.first = now});
  groups_.back().last = now;
  ++groups_.back().count;

  auto reader = std::ranges::find(readers_, client, &Reader::client);
  if (reader == readers_.end()) {
    if (readers_.size() == kMostReaders)
      readers_.erase(std::ranges::min_element(readers_, {}, &Reader::last_miss));
    reader = readers_.insert(readers_.end(), {.client = client});
  }
  reader->last_miss = now;
  if (!reader->open_since || now - *reader->open_since >= lease) reader->open_since = now;
}

void Misses::retract() {
  if (!empty() && --groups_.back().count == 0) groups_.pop_back();
  forget_if_empty();
}

void Misses::recall(uint32_t count, Time last) {
  groups_.push_back({.first = last, .last = last, .count = count});
  burst_began_ = last;
  burst_is_over_ = false;
}

// If every fill closed the oldest miss, one that is never answered would be passed on from fill to fill for
// ever. So a fill from a connection that missed closes the oldest miss of the burst, or its own if that is
// older. After a delete, when a wrong guess would matter, it closes the oldest of all.
Time Misses::answer(ClientId client, Time now) {
  burst_is_over_ = true;
  auto group = groups_.begin();
  Time missed_at = std::min(group->first, burst_began_);
  if (const auto reader = std::ranges::find(readers_, client, &Reader::client); reader != readers_.end()) {
    const std::optional<Time> open_since = std::exchange(reader->open_since, std::nullopt);
    missed_at = std::min(open_since.value_or(reader->last_miss), burst_began_);
    const auto own = std::ranges::lower_bound(groups_, missed_at, {}, &Group::last);
    if (open_since && own != groups_.end() && !are_outdated(now)) group = own;
  }
  if (--group->count == 0) groups_.erase(group);
  forget_if_empty();
  return missed_at;
}

void Misses::expire(Time now, Duration lease) {
  burst_began_ = std::max(burst_began_, now - lease);
  if (now < next_expiry(lease)) return;
  std::erase_if(groups_, [&](const Group& group) { return now >= group.last + lease; });
  std::erase_if(readers_, [&](const Reader& reader) { return now >= reader.last_miss + lease; });
  forget_if_empty();
}

void Misses::outdate(Duration lease) {
  if (!empty()) outdated_until_ = groups_.back().last + lease;
}

uint32_t Misses::count() const {
  uint32_t total = 0;
  for (const Group& group : groups_) total += group.count;
  return total;
}

bool Misses::include(ClientId client) const {
  return std::ranges::contains(readers_, client, &Reader::client);
}

void Misses::forget_if_empty() {
  if (!empty()) return;
  readers_.clear();
  burst_is_over_ = true;
  outdated_until_ = Time::min();
}

}  // namespace respite::coalesce
