#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace respite::local {

// Estimates how often each key was asked for, in fixed memory: a count-min sketch. It never estimates
// too few.
class Sketch {
 public:
  static constexpr uint8_t kMost = 63;

  // `counters` is a power of two.
  explicit Sketch(size_t counters) : counters_(counters) {}

  [[nodiscard]] uint8_t estimate(uint64_t hash) const;
  // Makes the estimate at least `count`, touching as few counters as that takes.
  void raise_to(uint64_t hash, uint8_t count);
  void halve();

 private:
  [[nodiscard]] size_t position(uint64_t hash, int probe) const;

  std::vector<uint8_t> counters_;
};

}  // namespace respite::local
