#pragma once

#include "net/list.h"
#include "net/stream.h"

namespace respite::upstream {

// Stops a router's connections from reading, all at once.
class Valve {
 public:
  // A connection's place among those that have something to read. Unlink it before its stream goes.
  struct Waiter : net::ListHook<Waiter> {
    net::Stream* stream = nullptr;
  };

  [[nodiscard]] bool is_shut() const { return is_shut_; }
  void set_shut(bool shut) {
    is_shut_ = shut;
    while (!shut && !waiters_.empty()) waiters_.pop_front().stream->wait_readable();
  }
  void wait(Waiter& waiter, net::Stream& stream) {
    waiter.stream = &stream;
    waiters_.push_back(waiter);
  }

 private:
  bool is_shut_ = false;
  net::List<Waiter> waiters_;
};

}  // namespace respite::upstream
