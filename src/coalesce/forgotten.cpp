#include "coalesce/forgotten.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace respite::coalesce {
namespace {

constexpr size_t kForgottenBuckets = 30'000;

struct Place {
  explicit Place(std::string_view name) {
    const uint64_t hash = std::hash<std::string_view>{}(name);
    bucket = hash % kForgottenBuckets;
    mark = static_cast<uint32_t>(hash >> 32);
  }

  size_t bucket;
  uint32_t mark;
};

}  // namespace

void Forgotten::add(std::string_view name, Open misses) {
  buckets_.resize(kForgottenBuckets);
  const Place place(name);
  Bucket& bucket = buckets_[place.bucket];
  Slot& oldest = *std::ranges::min_element(bucket.slots, {}, &Slot::until);
  bucket.lost_until = std::max(bucket.lost_until, oldest.until);
  oldest = {.mark = place.mark, .count = misses.count, .until = misses.until};
}

std::optional<Forgotten::Open> Forgotten::take(std::string_view name, Time now) {
  if (buckets_.empty()) return std::nullopt;
  const Place place(name);
  for (Slot& slot : buckets_[place.bucket].slots) {
    if (slot.mark == place.mark && now < slot.until) {
      return Open{.count = slot.count, .until = std::exchange(slot.until, Time::min())};
    }
  }
  return std::nullopt;
}

bool Forgotten::may_have_lost(std::string_view name, Time now) const {
  return !buckets_.empty() && now < buckets_[Place(name).bucket].lost_until;
}

}  // namespace respite::coalesce
