#include "local/sketch.h"

#include <algorithm>
#include <bit>

namespace respite::local {
namespace {

constexpr int kProbes = 4;

}  // namespace

size_t Sketch::position(uint64_t hash, int probe) const {
  return std::rotr(hash, 16 * probe) & (counters_.size() - 1);
}

uint8_t Sketch::estimate(uint64_t hash) const {
  uint8_t least = kMost;
  for (int probe = 0; probe < kProbes; ++probe) least = std::min(least, counters_[position(hash, probe)]);
  return least;
}

void Sketch::raise_to(uint64_t hash, uint8_t count) {
  for (int probe = 0; probe < kProbes; ++probe) {
    uint8_t& counter = counters_[position(hash, probe)];
    counter = std::max(counter, count);
  }
}

void Sketch::halve() {
  for (uint8_t& counter : counters_) counter /= 2;
}

}  // namespace respite::local
