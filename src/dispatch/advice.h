#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace respite::dispatch {

// What the traffic so far suggests changing in the settings. Each list is short, and worst first.
struct Advice {
  // Keys outside `caches` that several clients recomputed at once.
  struct Stampede {
    // A glob for `match` that covers the key shape. It holds bytes that clients chose.
    std::string pattern;
    uint64_t stampedes = 0;
    // Fills after the first, which a `caches` entry would have saved.
    uint64_t wasted_recomputes = 0;
    // The longest time from a miss to its first fill.
    std::chrono::milliseconds recompute{};
    // Some of the reads could not be held, because other commands were behind them.
    bool multiplexed = false;
  };

  // A cache whose fills came after its holds had ended.
  struct ShortWait {
    std::string cache;
    std::chrono::milliseconds wait{};
    std::chrono::milliseconds recompute{};
    uint64_t late_fills = 0;
  };

  // A cache whose holds were ended early because another key's reply was stuck behind them.
  struct CutShort {
    std::string cache;
    uint64_t holds = 0;
  };

  std::vector<Stampede> stampedes;
  std::vector<ShortWait> short_waits;
  std::vector<CutShort> cut_short;
};

}  // namespace respite::dispatch
