#include "local/store.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <new>
#include <utility>

namespace respite::local {
namespace {

// The table and the sketch each take at most a 32nd of the limit.
constexpr size_t kBytesPerBucket = 256;
constexpr size_t kCountersPerBucket = 8;
constexpr size_t kVictimSamples = 8;
// One value may take this share of the store, so that it cannot push out all the others.
constexpr size_t kLargestShare = 8;
constexpr size_t kReadsPerEntryInPeriod = 32;

uint64_t hash_of(std::string_view key) { return std::hash<std::string_view>{}(key); }

// With malloc's own header and rounding.
size_t cost_of(size_t key_size, size_t value_size) {
  constexpr size_t kAlignment = alignof(std::max_align_t);
  return (sizeof(Entry) + key_size + value_size + sizeof(size_t) + kAlignment - 1) / kAlignment * kAlignment;
}

}  // namespace

Store::Store(size_t limit)
    : limit_(limit),
      buckets_(std::bit_floor(std::max<size_t>(limit / kBytesPerBucket, 1))),
      sketch_(buckets_.size() * kCountersPerBucket),
      bytes_(buckets_.size() * (sizeof(void*) + kCountersPerBucket)) {}

Store::~Store() { clear(); }

// The hash leaves out the database, so that all the copies of a key are in one bucket.
Entry* Store::find(Name name, uint64_t hash) const {
  Entry* entry = buckets_[hash & (buckets_.size() - 1)];
  while (entry != nullptr && (entry->hash_ != hash || entry->db_ != name.db || entry->key() != name.key)) {
    entry = entry->next_;
  }
  return entry;
}

const Entry* Store::read(Name name, Instant now) {
  // Never so short that halving the sketch costs more than a few bytes for each read.
  if (++reads_in_period_ > std::max(size_ * kReadsPerEntryInPeriod, buckets_.size())) {
    reads_in_period_ = 0;
    ++period_;
    sketch_.halve();
  }
  const auto one_more = [](uint8_t count) { return std::min<uint8_t>(count + 1, Sketch::kMost); };
  const uint64_t hash = hash_of(name.key);
  Entry* entry = find(name, hash);
  if (entry == nullptr) {
    sketch_.raise_to(hash, one_more(sketch_.estimate(hash)));
    return nullptr;
  }
  entry->count_ = one_more(count_of(*entry));
  entry->counted_in_ = period_;
  return now < entry->expires_ ? entry : nullptr;
}

const Entry* Store::peek(Name name, Instant now) const {
  const Entry* entry = find(name, hash_of(name.key));
  return entry != nullptr && now < entry->expires_ ? entry : nullptr;
}

uint8_t Store::count_of(const Entry& entry) const {
  return entry.count_ >> std::min<uint32_t>(period_ - entry.counted_in_, 8);
}

uint8_t Store::worth(const Entry& entry, Instant now) const {
  return now < entry.expires_ ? count_of(entry) : 0;
}

bool Store::is_too_large(size_t cost) const {
  return cost > std::min<size_t>(limit_ / kLargestShare, std::numeric_limits<uint32_t>::max());
}

bool Store::would_admit(Name name, size_t value_size, Instant now) {
  const size_t cost = cost_of(name.key.size(), value_size);
  if (is_too_large(cost)) return false;
  const uint64_t hash = hash_of(name.key);
  if (bytes_ + cost <= limit_ || find(name, hash) != nullptr) return true;

  // One read proves nothing: every key of a scan has that.
  const size_t count = sketch_.estimate(hash);
  if (count < 2) return false;
  // A value that pushes out several has to be read more than those together, about.
  const Entry& victim = *(victim_ = next_victim(now));
  const size_t displaced = std::max<size_t>(cost / cost_of(victim.key_size_, victim.value_size_), 1);
  return count > std::min<size_t>(worth(victim, now) * displaced, Sketch::kMost - 1);
}

// The least read of the last victim that was spared and the next few entries, which hashing has shuffled.
Entry* Store::next_victim(Instant now) {
  Entry* least = victim_;
  for (size_t seen = 0; seen < std::min(kVictimSamples, size_);) {
    hand_ = (hand_ + 1) & (buckets_.size() - 1);
    for (Entry* entry = buckets_[hand_]; entry != nullptr; entry = entry->next_, ++seen) {
      if (least == nullptr || worth(*entry, now) < worth(*least, now)) least = entry;
    }
  }
  return least;
}

void Store::insert(Name name, std::string_view value, Instant expires, uint32_t generation, Instant now) {
  const uint64_t hash = hash_of(name.key);
  if (Entry* old = find(name, hash)) remove(old);
  const size_t cost = cost_of(name.key.size(), value.size());
  if (is_too_large(cost)) return;
  while (bytes_ + cost > limit_) remove(next_victim(now));

  void* storage = ::operator new(sizeof(Entry) + name.key.size() + value.size());
  auto* entry = new (storage) Entry;
  std::ranges::copy(value, std::ranges::copy(name.key, reinterpret_cast<char*>(entry + 1)).out);
  entry->hash_ = hash;
  entry->expires_ = expires;
  entry->key_size_ = static_cast<uint32_t>(name.key.size());
  entry->value_size_ = static_cast<uint32_t>(value.size());
  entry->generation_ = generation;
  entry->db_ = name.db;
  entry->counted_in_ = period_;
  entry->count_ = sketch_.estimate(hash);
  entry->next_ = std::exchange(buckets_[hash & (buckets_.size() - 1)], entry);
  bytes_ += cost;
  ++size_;
}

void Store::remove(Entry* entry) {
  // A hot key that was only rewritten gets straight back in.
  sketch_.raise_to(entry->hash_, count_of(*entry));
  Entry** link = &buckets_[entry->hash_ & (buckets_.size() - 1)];
  while (*link != entry) link = &(*link)->next_;
  *link = entry->next_;
  if (victim_ == entry) victim_ = nullptr;
  bytes_ -= cost_of(entry->key_size_, entry->value_size_);
  --size_;
  ::operator delete(entry);
}

void Store::erase(std::string_view key) {
  const uint64_t hash = hash_of(key);
  for (Entry* next = buckets_[hash & (buckets_.size() - 1)]; next != nullptr;) {
    Entry* entry = std::exchange(next, next->next_);
    if (entry->hash_ == hash && entry->key() == key) remove(entry);
  }
}

void Store::clear() {
  for (size_t bucket = 0; size_ > 0; ++bucket) {
    while (buckets_[bucket] != nullptr) remove(buckets_[bucket]);
  }
}

}  // namespace respite::local
