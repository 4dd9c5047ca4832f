#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "coalesce/table.h"
#include "coalesce/types.h"

namespace respite::coalesce {

// The key with its ids collapsed, as a glob that matches it: "user:17:feed" gives "user:*:feed".
// The result is a view of `storage`.
std::string_view shape_of(std::string_view key, std::string& storage);

// What has been learnt about the keys of one shape.
struct Shape {
  enum class Holds : uint8_t {
    kUntried,
    kOnTrial,  // A first hold has been charged to the budget.
    kUseful,
    kWasted,
  };

  Holds holds = Holds::kUntried;
  // Seen to stampede since its last wasted hold.
  bool stampeding = false;
  // The connection that got a miss reads again before it fills, as `has()` then `get()` does.
  bool waits_for_itself = false;

  // For advice.
  bool multiplexed = false;
  uint64_t stampedes = 0;
  uint64_t wasted_recomputes = 0;
  Duration recompute{};
};

// The shapes seen most recently.
class Shapes {
 public:
  static constexpr size_t kCapacity = 2048;

  // The result lasts until the next call.
  Shape& of(std::string_view key);

  [[nodiscard]] const Table<Shape>& all() const { return table_; }

 private:
  Table<Shape> table_;
  std::string name_;
};

}  // namespace respite::coalesce
