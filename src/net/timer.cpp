#include "net/timer.h"

#include <algorithm>

#include "net/timer_queue.h"

namespace respite::net {

void Timer::start_at(Clock::time_point deadline) {
  cancel();
  deadline_ = deadline;
  loop_.timers().add(*this);
}

void Timer::cancel() {
  if (active()) loop_.timers().remove(*this);
}

void TimerQueue::add(Timer& timer) {
  // A timer that restarts itself without delay must still let the sockets have their turn.
  timer.deadline_ = std::max(timer.deadline_, due_until_ + Clock::duration(1));
  heap_.push_back(&timer);
  settle(timer, heap_.size() - 1);
  set_alarm();
}

void TimerQueue::remove(Timer& timer) {
  Timer& last = *heap_.back();
  heap_.pop_back();
  if (&last != &timer) settle(last, timer.position_);
  timer.position_ = Timer::kIdle;
}

void TimerQueue::set_alarm() {
  if (heap_.empty() || heap_[0]->deadline_ >= alarm_time_) return;
  alarm_time_ = heap_[0]->deadline_;
  alarm_.expires_at(alarm_time_);
  alarm_.async_wait([this](boost::system::error_code error) {
    if (!error) run_due();
  });
}

void TimerQueue::run_due() {
  due_until_ = loop_.now();
  alarm_time_ = Clock::time_point::min();
  while (!heap_.empty() && heap_[0]->deadline_ <= due_until_) {
    // The function may destroy its own timer, so a copy runs.
    const std::function<void()> on_expiry = heap_[0]->on_expiry_;
    remove(*heap_[0]);
    on_expiry();
  }
  alarm_time_ = Clock::time_point::max();
  set_alarm();
}

// Moves the timer up or down from `position`, to where it belongs.
void TimerQueue::settle(Timer& timer, size_t position) {
  while (position > 0 && timer.deadline_ < heap_[(position - 1) / 2]->deadline_) {
    place(*heap_[(position - 1) / 2], position);
    position = (position - 1) / 2;
  }
  for (size_t child = 2 * position + 1; child < heap_.size(); child = 2 * position + 1) {
    if (child + 1 < heap_.size() && heap_[child + 1]->deadline_ < heap_[child]->deadline_) ++child;
    if (timer.deadline_ <= heap_[child]->deadline_) break;
    place(*heap_[child], position);
    position = child;
  }
  place(timer, position);
}

void TimerQueue::place(Timer& timer, size_t position) {
  heap_[position] = &timer;
  timer.position_ = position;
}

}  // namespace respite::net
