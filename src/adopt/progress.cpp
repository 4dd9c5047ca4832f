#include "adopt/progress.h"

#include <algorithm>
#include <format>

namespace respite::adopt {
namespace {

constexpr size_t kBarWidth = 30;
constexpr std::chrono::milliseconds kTerminalInterval{100};
constexpr std::chrono::milliseconds kLogInterval{5000};
constexpr std::string_view kEraseLine = "\r\033[K";

}  // namespace

std::string progress_bar(size_t done, size_t total) {
  if (total == 0) return std::to_string(done);
  // Keys may have been added since they were counted.
  total = std::max(total, done);
  const size_t filled = done * kBarWidth / total;
  return std::format("[{:.<{}}]  {}%  {} of {}", std::string(filled, '#'), kBarWidth, done * 100 / total,
                     done, total);
}

Progress::Progress(std::ostream& out, bool is_terminal, std::string_view step, size_t total,
                   Clock::time_point now)
    : out_(out),
      is_terminal_(is_terminal),
      step_(step),
      total_(total),
      next_draw_(is_terminal ? now : now + kLogInterval) {}

Progress::~Progress() {
  if (is_terminal_) out_ << kEraseLine << std::flush;
}

void Progress::advance(size_t keys, Clock::time_point now) {
  done_ += keys;
  if (now < next_draw_) return;
  next_draw_ = now + (is_terminal_ ? kTerminalInterval : kLogInterval);
  const std::string line = step_ + ' ' + progress_bar(done_, total_);
  out_ << (is_terminal_ ? std::string(kEraseLine) + line : line + '\n') << std::flush;
}

}  // namespace respite::adopt
