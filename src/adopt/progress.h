#pragma once

#include <chrono>
#include <cstddef>
#include <ostream>
#include <string>
#include <string_view>

namespace respite::adopt {

// Such as "[#####...............]  25%  250 of 1000". A `total` of 0 is unknown, and gives the count alone.
std::string progress_bar(size_t done, size_t total);

// Shows how far one step has come. A terminal gets one line, redrawn, and erased on destruction. A log gets a
// new line every few seconds.
class Progress {
 public:
  using Clock = std::chrono::steady_clock;

  Progress(std::ostream& out, bool is_terminal, std::string_view step, size_t total, Clock::time_point now);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(size_t keys, Clock::time_point now);

 private:
  std::ostream& out_;
  bool is_terminal_;
  std::string step_;
  size_t total_;
  size_t done_ = 0;
  Clock::time_point next_draw_;
};

}  // namespace respite::adopt
