#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <vector>

#include "net/timer.h"

namespace respite::net {

// All running timers, as a heap in which each knows its position. Setting Asio's timer is a system call, so
// that is done only for a deadline earlier than the one it already waits for.
class TimerQueue {
 public:
  TimerQueue(Loop& loop, boost::asio::io_context& context) : loop_(loop), alarm_(context) {}

  void add(Timer& timer);
  void remove(Timer& timer);

 private:
  void set_alarm();
  void run_due();
  void settle(Timer& timer, size_t position);
  void place(Timer& timer, size_t position);

  Loop& loop_;
  boost::asio::steady_timer alarm_;
  Clock::time_point alarm_time_ = Clock::time_point::max();
  // The time up to which timers were last run.
  Clock::time_point due_until_;
  std::vector<Timer*> heap_;
};

}  // namespace respite::net
