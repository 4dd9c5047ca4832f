#include "coalesce/rate.h"

#include <algorithm>

namespace respite::coalesce {

Rate::Rate(std::optional<double> per_second) {
  if (!per_second) return;
  constexpr double kMostTurns = 100'000;
  constexpr double kLongestWindowSeconds = 1e9;
  turns_per_window_ = static_cast<size_t>(std::clamp(*per_second, 1.0, kMostTurns));
  const double seconds =
      std::min(static_cast<double>(turns_per_window_) / *per_second, kLongestWindowSeconds);
  window_ = std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

Time Rate::next_turn(Time now) const {
  if (turns_per_window_ == 0 || turns_.size() < turns_per_window_) return now;
  return std::max(now, turns_.front() + window_);
}

std::optional<Time> Rate::take_turn(Time now, Time latest) {
  if (turns_per_window_ == 0) return now;
  const Time turn = next_turn(now);
  if (turn > std::max(now, latest)) return std::nullopt;
  if (turns_.size() == turns_per_window_) turns_.pop_front();
  turns_.push_back(turn);
  return turn;
}

}  // namespace respite::coalesce
