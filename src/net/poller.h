#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <memory_resource>

#include "net/list.h"
#include "net/stream.h"

namespace respite::net {

// Tells streams that they are ready. Asio waits for all of them as one descriptor, an epoll set of their own,
// because waiting for each through Asio costs a system call per wait: a read that fails, or an epoll_ctl.
class Poller {
 public:
  // `memory` holds Asio's operations, so it outlives `context`.
  Poller(boost::asio::io_context& context, std::pmr::memory_resource& memory);

  // Closing the socket ends the watch. These return false when the kernel refuses.
  bool watch(Stream& stream);
  bool watch_writes_too(Stream& stream);
  // For a stream that is ready already.
  void call_next_turn(Stream& stream);

  void expect(Stream& stream) { expected_ = &stream; }
  void forget(Stream& stream) {
    if (expected_ == &stream) expected_ = nullptr;
  }
  // Runs the handlers of a turn that begins with the expected stream's bytes. False if there is none.
  bool run_expected_turn();

 private:
  bool control(int operation, Stream& stream, uint32_t events);
  void wait();
  void collect();
  void call_handlers();

  boost::asio::posix::basic_stream_descriptor<boost::asio::io_context::executor_type> epoll_;
  std::pmr::polymorphic_allocator<> allocator_;
  List<Stream> next_turn_;
  List<Stream> this_turn_;
  Stream* expected_ = nullptr;
  bool turn_is_posted_ = false;
};

}  // namespace respite::net
