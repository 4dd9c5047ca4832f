#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace respite::metrics {

// Counts durations in fixed buckets.
struct Histogram {
  // Each bucket's inclusive upper bound, in microseconds. One more bucket takes the rest.
  static constexpr std::array<int64_t, 16> kBounds = {
      100,    250,     500,     1'000,   2'500,     5'000,     10'000,    25'000,
      50'000, 100'000, 250'000, 500'000, 1'000'000, 2'500'000, 5'000'000, 10'000'000};

  void observe(std::chrono::nanoseconds duration) {
    size_t bucket = 0;
    while (bucket < kBounds.size() && duration.count() > kBounds[bucket] * 1000) ++bucket;
    ++buckets[bucket];
    sum += duration;
  }

  [[nodiscard]] uint64_t count() const {
    uint64_t total = 0;
    for (const uint64_t bucket : buckets) total += bucket;
    return total;
  }

  // Not an integer: many commands wait at once, so 64 bits of nanoseconds can run out within months.
  std::chrono::duration<double, std::nano> sum{0};
  std::array<uint64_t, kBounds.size() + 1> buckets{};
};

}  // namespace respite::metrics
