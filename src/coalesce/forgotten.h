#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "coalesce/types.h"

namespace respite::coalesce {

// The unanswered misses of keys that Leases has no room for, by a hash of the name, in 4 MiB. It may report
// a key that it was never given, but never the reverse.
class Forgotten {
 public:
  struct Open {
    uint32_t count = 0;
    Time until = Time::min();
  };

  void add(std::string_view name, Open misses);
  // Removes the key's misses, and returns them if they are still open.
  std::optional<Open> take(std::string_view name, Time now);
  // Whether the key may have had open misses that there was no room for even here.
  [[nodiscard]] bool may_have_lost(std::string_view name, Time now) const;

 private:
  struct Slot {
    uint32_t mark = 0;
    uint32_t count = 0;
    Time until = Time::min();
  };
  struct Bucket {
    std::array<Slot, 8> slots;
    Time lost_until = Time::min();
  };

  // Empty until first needed.
  std::vector<Bucket> buckets_;
};

}  // namespace respite::coalesce
