#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "net/list.h"

namespace boost::asio {
class io_context;
}

namespace respite::net {

using Clock = std::chrono::steady_clock;

class Poller;
class Resolver;
class TimerQueue;

// Work for the end of a turn. Destroying it cancels it.
class Deferred : public ListHook<Deferred> {
 public:
  virtual void run_deferred() = 0;

 protected:
  ~Deferred() = default;
};

// The one event loop. A turn runs the handlers of all ready sockets, then the deferred work, which is how
// each socket is written once per turn. The loop outlives everything that was given it.
class Loop {
 public:
  Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop();

  // Runs until `stop`. It may be called again afterwards.
  void run();
  void stop();

  // Each clock is read at most once per turn.
  Clock::time_point now() {
    if (now_ == Clock::time_point{}) now_ = Clock::now();
    return now_;
  }
  std::chrono::system_clock::time_point wall() {
    if (!wall_) wall_ = std::chrono::system_clock::now();
    return *wall_;
  }

  // Runs `work` in a later turn.
  void post(std::function<void()> work);
  // Runs `work` once at the end of this turn, however often it is asked for. Deferred work may defer more.
  void defer(Deferred& work) {
    if (!work.is_linked()) deferred_.push_back(work);
  }
  // Calls `handler`, in a turn of its own, each time the signal arrives.
  void on_signal(int signal, std::function<void()> handler);

  boost::asio::io_context& context();
  // These are for the rest of net/.
  Poller& poller();
  Resolver& resolver();
  TimerQueue& timers();

 private:
  struct Parts;

  Clock::time_point now_;
  std::optional<std::chrono::system_clock::time_point> wall_;
  List<Deferred> deferred_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace respite::net
