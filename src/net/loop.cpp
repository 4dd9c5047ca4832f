#include "net/loop.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <list>
#include <memory_resource>

#include "net/poller.h"
#include "net/resolver.h"
#include "net/timer_queue.h"

namespace respite::net {
namespace {

// Timers, signals and new connections come through Asio, so it gets a turn at least this often.
constexpr std::chrono::milliseconds kLongestWithoutAsio{2};

void await_signal(boost::asio::signal_set& signals, std::function<void()> handler) {
  signals.async_wait([&signals, handler = std::move(handler)](boost::system::error_code error, int) {
    if (error) return;
    await_signal(signals, handler);
    handler();
  });
}

}  // namespace

struct Loop::Parts {
  explicit Parts(Loop& loop) : poller(context, memory), timers(loop, context), resolver(loop) {}

  std::pmr::unsynchronized_pool_resource memory;
  // Only the resolver's threads share the context, and they only post.
  boost::asio::io_context context{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  Poller poller;
  TimerQueue timers;
  Resolver resolver;
  std::list<boost::asio::signal_set> signals;
};

Loop::Loop() : parts_(std::make_unique<Parts>(*this)) {}

Loop::~Loop() = default;

void Loop::run() {
  parts_->context.restart();
  do {
    const Clock::time_point asio_is_due = now() + kLongestWithoutAsio;
    bool may_expect = true;
    do {
      while (!deferred_.empty()) deferred_.pop_front().run_deferred();
      may_expect = now() < asio_is_due;
      now_ = {};
      wall_.reset();
    } while (may_expect && parts_->poller.run_expected_turn());
  } while (parts_->context.run_one() != 0);
}

void Loop::stop() { parts_->context.stop(); }

void Loop::post(std::function<void()> work) { boost::asio::post(parts_->context, std::move(work)); }

void Loop::on_signal(int signal, std::function<void()> handler) {
  await_signal(parts_->signals.emplace_back(parts_->context, signal), std::move(handler));
}

boost::asio::io_context& Loop::context() { return parts_->context; }
Poller& Loop::poller() { return parts_->poller; }
Resolver& Loop::resolver() { return parts_->resolver; }
TimerQueue& Loop::timers() { return parts_->timers; }

}  // namespace respite::net
