#pragma once

#include <cstddef>
#include <functional>
#include <limits>

#include "net/loop.h"

namespace respite::net {

// Calls its function once per start. Starting again moves the deadline, and allocates nothing. The timer may
// be destroyed at any time, even by its own function, and that cancels it.
class Timer {
 public:
  Timer(Loop& loop, std::function<void()> on_expiry) : loop_(loop), on_expiry_(std::move(on_expiry)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  void start_at(Clock::time_point deadline);
  void start_after(Clock::duration delay) { start_at(loop_.now() + delay); }
  void cancel();

  [[nodiscard]] bool active() const { return position_ != kIdle; }
  [[nodiscard]] Clock::time_point deadline() const { return deadline_; }

 private:
  friend class TimerQueue;
  static constexpr size_t kIdle = std::numeric_limits<size_t>::max();

  Loop& loop_;
  std::function<void()> on_expiry_;
  Clock::time_point deadline_;
  size_t position_ = kIdle;
};

}  // namespace respite::net
