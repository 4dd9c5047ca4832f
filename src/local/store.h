#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "local/sketch.h"

namespace respite::local {

using Instant = std::chrono::steady_clock::time_point;

// One copy. Its key and value follow it in the same allocation.
class Entry {
 public:
  [[nodiscard]] std::string_view value() const { return {bytes() + key_size_, value_size_}; }
  [[nodiscard]] Instant expires() const { return expires_; }
  // Whatever its owner stored with it.
  [[nodiscard]] uint32_t generation() const { return generation_; }

 private:
  friend class Store;

  [[nodiscard]] const char* bytes() const { return reinterpret_cast<const char*>(this + 1); }
  [[nodiscard]] std::string_view key() const { return {bytes(), key_size_}; }

  Entry* next_ = nullptr;
  uint64_t hash_ = 0;
  Instant expires_;
  uint32_t key_size_ = 0;
  uint32_t value_size_ = 0;
  uint32_t generation_ = 0;
  int db_ = 0;
  uint32_t counted_in_ = 0;  // The period in which `count_` was last right.
  uint8_t count_ = 0;
};

struct Name {
  int db = 0;
  std::string_view key;
};

// Copies within a fixed number of bytes, all overhead included. A key gets in only by being read more often
// than the ones it would push out (TinyLFU), so a scan displaces nothing. Counts are halved now and then,
// so that what was popular once makes way.
class Store {
 public:
  explicit Store(size_t limit);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  // Counts one read, and returns the entry unless it has expired. It is valid until the store next changes.
  const Entry* read(Name name, Instant now);
  // The same without counting.
  [[nodiscard]] const Entry* peek(Name name, Instant now) const;

  // Whether the key has earned room for a value of that size.
  bool would_admit(Name name, size_t value_size, Instant now);
  // Stores or replaces a copy, evicting as needed. A value that could never be admitted is ignored.
  void insert(Name name, std::string_view value, Instant expires, uint32_t generation, Instant now);
  // In every database.
  void erase(std::string_view key);
  void clear();

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t bytes() const { return bytes_; }

 private:
  [[nodiscard]] Entry* find(Name name, uint64_t hash) const;
  [[nodiscard]] uint8_t count_of(const Entry& entry) const;
  [[nodiscard]] uint8_t worth(const Entry& entry, Instant now) const;
  [[nodiscard]] bool is_too_large(size_t cost) const;
  Entry* next_victim(Instant now);
  void remove(Entry* entry);

  size_t limit_;
  std::vector<Entry*> buckets_;
  Sketch sketch_;  // Counts the keys that have no entry.
  size_t bytes_;
  size_t size_ = 0;
  size_t hand_ = 0;          // The bucket where the search for a victim goes on.
  Entry* victim_ = nullptr;  // The least read entry that was seen and is still there.
  uint32_t period_ = 0;
  size_t reads_in_period_ = 0;
};

}  // namespace respite::local
