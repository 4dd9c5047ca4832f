// A loopback TCP relay that stands in for a network: every byte arrives half a round trip late.
//
//   bench-delay PORT SERVER_PORT ROUND_TRIP_MICROSECONDS

#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <deque>
#include <span>
#include <unordered_map>

#include "sockets.h"

namespace bench {
namespace {

class Relay {
 public:
  Relay(const std::string& port, std::string server, Clock::duration one_way)
      : server_(std::move(server)), one_way_(one_way) {
    const sockaddr_in address = loopback(port);
    check(bind(listener_, reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind");
    check(listen(listener_, SOMAXCONN), "listen");
    watch(epoll_, EPOLL_CTL_ADD, listener_, EPOLLIN, static_cast<uint64_t>(listener_));
  }

  [[noreturn]] void run() {
    std::array<epoll_event, 256> events{};
    while (true) {
      sleep_until_needed();
      const int ready = check(epoll_wait(epoll_, events.data(), events.size(), 0), "epoll_wait");
      for (const epoll_event& event : std::span(events.data(), static_cast<size_t>(ready))) {
        const int fd = static_cast<int>(event.data.u64);
        fd == listener_ ? accept_client() : receive(fd);
      }
      deliver_due();
    }
  }

 private:
  // No bytes means that the sender hung up.
  struct Packet {
    Clock::time_point due;
    int to;
    std::string bytes;
  };

  // epoll_wait counts in whole milliseconds, so the waiting is done by pselect.
  void sleep_until_needed() const {
    timespec timeout{.tv_sec = 1, .tv_nsec = 0};
    if (!in_flight_.empty()) {
      const std::chrono::nanoseconds left = in_flight_.front().due - Clock::now();
      timeout = {.tv_sec = 0, .tv_nsec = std::clamp<long>(left.count(), 0, 999'999'999)};
    }
    fd_set readable{};
    FD_SET(epoll_, &readable);
    check(pselect(epoll_ + 1, &readable, nullptr, nullptr, &timeout, nullptr), "pselect");
  }

  void accept_client() {
    const int client = check(accept(listener_, nullptr, nullptr), "accept");
    const int server = connect_to(server_);
    send_at_once(client);
    peers_[client] = server;
    peers_[server] = client;
    for (const int fd : {client, server}) {
      watch(epoll_, EPOLL_CTL_ADD, fd, EPOLLIN, static_cast<uint64_t>(fd));
    }
  }

  void receive(int from) {
    const auto peer = peers_.find(from);
    if (peer == peers_.end()) return;
    const int to = peer->second;
    const auto size = static_cast<size_t>(std::max<ssize_t>(read(from, buffer_.data(), buffer_.size()), 0));
    in_flight_.push_back({Clock::now() + one_way_, to, std::string(buffer_.data(), size)});
    if (size > 0) return;

    // Both ends close behind the packets that are still on their way, so no descriptor is reused early.
    in_flight_.push_back({in_flight_.back().due, from, {}});
    for (const int fd : {from, to}) {
      watch(epoll_, EPOLL_CTL_DEL, fd, 0, 0);
      peers_.erase(fd);
    }
  }

  // Sending may block, which is safe because both sides always read. A failure shows on the next read.
  void deliver_due() {
    for (; !in_flight_.empty() && in_flight_.front().due <= Clock::now(); in_flight_.pop_front()) {
      const Packet& packet = in_flight_.front();
      if (packet.bytes.empty()) {
        close(packet.to);
      } else {
        send(packet.to, packet.bytes.data(), packet.bytes.size(), MSG_NOSIGNAL);
      }
    }
  }

  const std::string server_;
  const Clock::duration one_way_;
  const int epoll_ = check(epoll_create1(0), "epoll_create1");
  const int listener_ = check(socket(AF_INET, SOCK_STREAM, 0), "socket");
  std::unordered_map<int, int> peers_;
  std::deque<Packet> in_flight_;
  std::array<char, 65536> buffer_{};
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  if (argc != 4) bench::fail("usage: bench-delay PORT SERVER_PORT ROUND_TRIP_MICROSECONDS");
  // By default the kernel may fire a timer 50 microseconds late.
  bench::check(prctl(PR_SET_TIMERSLACK, 1), "prctl");
  bench::Relay(argv[1], argv[2], std::chrono::microseconds(std::stoi(argv[3]) / 2)).run();
}
