#pragma once

#include <cstddef>
#include <deque>
#include <optional>

#include "coalesce/types.h"

namespace respite::coalesce {

// `recompute_rate`: hands out turns, in order, so that no second holds more than its share of them.
class Rate {
 public:
  // Without a rate, every turn is at once.
  explicit Rate(std::optional<double> per_second);

  [[nodiscard]] Time next_turn(Time now) const;
  // Takes the next turn, unless it comes after `latest`.
  std::optional<Time> take_turn(Time now, Time latest);

 private:
  size_t turns_per_window_ = 0;
  Duration window_{};
  std::deque<Time> turns_;
};

}  // namespace respite::coalesce
