#include "net/poller.h"

#include <poll.h>
#include <sys/epoll.h>

#include <array>
#include <boost/asio/bind_allocator.hpp>
#include <boost/asio/post.hpp>

namespace respite::net {
namespace {

// Edge-triggered: the kernel reports each change once, and the stream remembers it.
constexpr uint32_t kReadEvents = EPOLLIN | EPOLLRDHUP | EPOLLET;
// Longer than the kernel's usual tick. A shorter wait makes it set the hardware timer, at a cost of
// microseconds.
constexpr int kLongestExpectationMs = 5;

}  // namespace

Poller::Poller(boost::asio::io_context& context, std::pmr::memory_resource& memory)
    : epoll_(context, epoll_create1(EPOLL_CLOEXEC)), allocator_(&memory) {
  wait();
}

bool Poller::watch(Stream& stream) { return control(EPOLL_CTL_ADD, stream, kReadEvents); }

bool Poller::watch_writes_too(Stream& stream) {
  return control(EPOLL_CTL_MOD, stream, kReadEvents | EPOLLOUT);
}

bool Poller::control(int operation, Stream& stream, uint32_t events) {
  epoll_event event{.events = events, .data = {.ptr = &stream}};
  return epoll_ctl(epoll_.native_handle(), operation, stream.fd(), &event) == 0;
}

void Poller::call_next_turn(Stream& stream) {
  if (stream.is_linked()) return;
  next_turn_.push_back(stream);
  if (std::exchange(turn_is_posted_, true)) return;
  boost::asio::post(epoll_.get_executor(), boost::asio::bind_allocator(allocator_, [this] {
                      turn_is_posted_ = false;
                      call_handlers();
                    }));
}

void Poller::wait() {
  epoll_.async_wait(boost::asio::posix::descriptor_base::wait_read,
                    boost::asio::bind_allocator(allocator_, [this](boost::system::error_code error) {
                      if (error) return;
                      collect();
                      wait();
                      call_handlers();
                    }));
}

bool Poller::run_expected_turn() {
  const Stream* expected = std::exchange(expected_, nullptr);
  if (expected == nullptr || !next_turn_.empty()) return false;
  pollfd socket{.fd = expected->fd(), .events = POLLIN};
  poll(&socket, 1, kLongestExpectationMs);
  collect();
  call_handlers();
  return true;
}

// No handler runs in here, so no stream can be destroyed while an event still points to it.
void Poller::collect() {
  std::array<epoll_event, 256> events;
  const int count = epoll_wait(epoll_.native_handle(), events.data(), events.size(), 0);
  for (const epoll_event& event : std::span(events.data(), std::max(count, 0))) {
    Stream& stream = *static_cast<Stream*>(event.data.ptr);
    stream.peer_closed_ |= (event.events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0;
    stream.readable_ |= (event.events & EPOLLIN) != 0 || stream.peer_closed_;
    stream.writable_ |= (event.events & (EPOLLOUT | EPOLLHUP | EPOLLERR)) != 0;
    if (!stream.is_linked()) this_turn_.push_back(stream);
  }
}

void Poller::call_handlers() {
  expected_ = nullptr;
  while (!next_turn_.empty()) this_turn_.push_back(next_turn_.pop_front());
  while (!this_turn_.empty()) {
    Stream& stream = this_turn_.pop_front();
    // A handler may destroy the stream. So when both are due, one takes a new place in the queue; they
    // alternate, so that neither starves.
    const bool both = stream.read_is_due() && stream.write_is_due();
    if (both) call_next_turn(stream);
    stream.writes_first_ = both && !stream.writes_first_;
    if (stream.read_is_due() && !stream.writes_first_) {
      stream.wants_read_ = false;
      stream.handler_->on_readable();
    } else if (stream.write_is_due()) {
      stream.wants_write_ = false;
      stream.handler_->on_writable();
    }
  }
}

}  // namespace respite::net
