#include "net/stream.h"

#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <boost/asio/ip/tcp.hpp>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "net/poller.h"

namespace respite::net {
namespace {

void set_option(int fd, int level, int name, int value) { setsockopt(fd, level, name, &value, sizeof value); }

Address read_address(int fd, decltype(getsockname) get_name) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  if (get_name(fd, reinterpret_cast<sockaddr*>(&storage), &size) != 0) return {};
  if (storage.ss_family == AF_UNIX) return {.path = reinterpret_cast<sockaddr_un&>(storage).sun_path};
  boost::asio::ip::tcp::endpoint endpoint;
  std::memcpy(endpoint.data(), &storage, size);
  return {.host = endpoint.address().to_string(), .port = endpoint.port()};
}

}  // namespace

// A Unix socket refuses the TCP options, which does no harm. A peer that vanished is noticed after 30 s.
void tune_socket(int fd) {
  set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, 15);
  set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, 5);
  set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, 3);
}

Stream::Stream(Loop& loop, int fd) : poller_(loop.poller()), fd_(fd) {
  if (!poller_.watch(*this)) give_up();
}

Stream::~Stream() {
  poller_.forget(*this);
  close(fd_);
}

IoResult Stream::read(std::span<char> into) {
  if (!readable_) return {.status = IoStatus::kWouldBlock};
  const ssize_t count = recv(fd_, into.data(), into.size(), MSG_DONTWAIT);
  if (count < 0) return failed(readable_);
  if (count == 0) return {.status = IoStatus::kEof};
  // A short read emptied the socket, unless its end is still to be read.
  readable_ = static_cast<size_t>(count) == into.size() || peer_closed_;
  return {.bytes = static_cast<size_t>(count)};
}

IoResult Stream::write(std::string_view bytes) {
  if (!writable_) return {.status = IoStatus::kWouldBlock};
  const ssize_t count = send(fd_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count < 0) return failed(writable_);
  // A short write filled the socket.
  writable_ = static_cast<size_t>(count) == bytes.size();
  return {.bytes = static_cast<size_t>(count)};
}

IoResult Stream::failed(bool& ready) {
  if (errno == EAGAIN) {
    ready = false;
    return {.status = IoStatus::kWouldBlock};
  }
  errno_ = errno;
  return {.status = IoStatus::kError};
}

// Without the kernel's reports nothing would ever wake the handler, so the stream ends instead.
void Stream::give_up() {
  shutdown(fd_, SHUT_RDWR);
  readable_ = writable_ = peer_closed_ = true;
}

std::string Stream::error() const { return std::generic_category().message(errno_); }

void Stream::wait_readable() {
  wants_read_ = true;
  if (readable_) poller_.call_next_turn(*this);
}

void Stream::wait_writable() {
  wants_write_ = true;
  // Most streams never fill up, and are spared these reports.
  if (!writable_ && !std::exchange(watches_writes_, true) && !poller_.watch_writes_too(*this)) give_up();
  if (writable_) poller_.call_next_turn(*this);
}

void Stream::expect_bytes() { poller_.expect(*this); }

void Stream::shutdown_write() { shutdown(fd_, SHUT_WR); }

void Stream::discard_unsent_on_close() {
  const linger none{.l_onoff = 1, .l_linger = 0};
  setsockopt(fd_, SOL_SOCKET, SO_LINGER, &none, sizeof none);
}

Address Stream::peer_address() const {
  const Address peer = read_address(fd_, getpeername);
  return peer.host.empty() && peer.path.empty() ? local_address() : peer;
}

Address Stream::local_address() const { return read_address(fd_, getsockname); }

}  // namespace respite::net
