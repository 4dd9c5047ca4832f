// A closed-loop load generator that compares every byte of every reply with what it must be.
//
//   bench-load NAME=VALUE...
//
// load.py describes the options and is the only caller. The result is one line of JSON.

#include <algorithm>
#include <array>
#include <ctime>
#include <fstream>
#include <map>
#include <print>
#include <span>
#include <sstream>
#include <string_view>
#include <thread>
#include <vector>

#include "sockets.h"

namespace bench {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::string_view kKeyMark = "########";
constexpr std::string_view kClientMark = "@@@@@@@@";
constexpr int kPatienceSeconds = 10;

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) fail("cannot read " + path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

std::string excerpt(std::string_view bytes) {
  std::string text(bytes.substr(0, 80));
  std::replace_if(text.begin(), text.end(), [](char byte) { return byte < ' '; }, ' ');
  return '"' + text + '"';
}

// Bytes with marks, which are overwritten by numbers of the same width.
class Template {
 public:
  explicit Template(std::string bytes)
      : bytes_(std::move(bytes)), key_marks_(find(kKeyMark)), client_marks_(find(kClientMark)) {}

  void append_to(std::string& out, std::string_view key, std::string_view client) const {
    const size_t start = out.size();
    out += bytes_;
    for (const size_t at : key_marks_) key.copy(&out[start + at], kKeyMark.size());
    for (const size_t at : client_marks_) client.copy(&out[start + at], kClientMark.size());
  }

 private:
  std::vector<size_t> find(std::string_view mark) const {
    std::vector<size_t> places;
    for (size_t at = bytes_.find(mark); at != std::string::npos; at = bytes_.find(mark, at + mark.size())) {
      places.push_back(at);
    }
    return places;
  }

  std::string bytes_;
  std::vector<size_t> key_marks_;
  std::vector<size_t> client_marks_;
};

class Options {
 public:
  explicit Options(std::span<char*> arguments) {
    for (const std::string argument : arguments) {
      const size_t equals = argument.find('=');
      values_[argument.substr(0, equals)] = argument.substr(equals + 1);
    }
  }

  const std::string& text(const std::string& name) const {
    if (!values_.contains(name)) fail("missing " + name + "=");
    return values_.at(name);
  }
  size_t count(const std::string& name) const { return std::stoul(text(name)); }
  Seconds seconds(const std::string& name) const { return Seconds(std::stod(text(name))); }

 private:
  std::map<std::string, std::string> values_;
};

// Each client sends a batch of requests, waits for all of its replies, and starts again.
class Load {
 public:
  explicit Load(const Options& options)
      : address_(options.text("address")),
        request_(read_file(options.text("request"))),
        reply_(read_file(options.text("reply"))),
        numbers_(read_file(options.text("numbers"))),
        pipeline_(options.count("pipeline")),
        pause_(options.seconds("pause")),
        resp3_(options.count("resp3") != 0),
        reconnect_(options.count("reconnect") != 0),
        clients_(options.count("clients")) {
    for (size_t index = 0; index < clients_.size(); ++index) {
      const std::string digits = std::to_string(index);
      clients_[index].index = index;
      clients_[index].name = std::string(kClientMark.size() - digits.size(), '0') + digits;
      open(clients_[index]);
    }
  }

  // Runs for `duration`, or through the numbers once if that is zero. Returns with nothing in flight.
  void run(Seconds duration) {
    single_pass_ = duration == Seconds::zero();
    next_batch_ = Clock::now();
    deadline_ = next_batch_ + std::chrono::duration_cast<Clock::duration>(duration);
    requests_ = 0;
    latencies_.clear();
    for (Client& client : clients_) start_batch(client);

    std::array<epoll_event, 1024> events{};
    while (busy_ > 0) {
      const int ready =
          check(epoll_wait(epoll_, events.data(), events.size(), kPatienceSeconds * 1000), "epoll_wait");
      if (ready == 0) fail("no reply");
      for (const epoll_event& event : std::span(events.data(), static_cast<size_t>(ready))) {
        Client& client = clients_[event.data.u64];
        if ((event.events & EPOLLOUT) != 0) send_more(client);
        if (event.events != EPOLLOUT) receive(client);
      }
    }
  }

  size_t requests() const { return requests_; }

  // The time from the start of a batch to its last reply.
  Seconds latency(size_t percentile) {
    if (latencies_.empty()) fail("no batch completed");
    const auto nth = latencies_.begin() + static_cast<ptrdiff_t>(latencies_.size() * percentile / 100);
    std::nth_element(latencies_.begin(), nth, latencies_.end());
    return *nth;
  }

 private:
  struct Client {
    size_t index = 0;
    std::string name;
    int fd = -1;
    std::string requests;
    std::string replies;
    size_t sent = 0;
    size_t matched = 0;
    bool waits_to_send = false;
    Clock::time_point started;
  };

  void open(Client& client) {
    if (client.fd >= 0) close(client.fd);
    client.fd = connect_to(address_);
    if (resp3_) switch_to_resp3(client.fd);
    watch(epoll_, EPOLL_CTL_ADD, client.fd, EPOLLIN, client.index);
  }

  // The reply to HELLO differs between servers, so a PING marks its end.
  void switch_to_resp3(int fd) {
    const timeval patience{.tv_sec = kPatienceSeconds, .tv_usec = 0};
    check(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience), "setsockopt");
    const std::string_view hello = "*2\r\n$5\r\nHELLO\r\n$1\r\n3\r\n*1\r\n$4\r\nPING\r\n";
    check(send(fd, hello.data(), hello.size(), MSG_NOSIGNAL), "send");
    for (std::string replies; !replies.ends_with("+PONG\r\n");) {
      replies += read_some(fd);
      if (!replies.starts_with('%')) fail("got " + excerpt(replies));
    }
  }

  std::string_view read_some(int fd) {
    const ssize_t size = check(recv(fd, buffer_.data(), buffer_.size(), 0), "recv");
    if (size == 0) fail("the connection was closed");
    return {buffer_.data(), static_cast<size_t>(size)};
  }

  bool has_numbers() const { return !single_pass_ || next_number_ < numbers_.size(); }

  std::string_view take_number() {
    if (next_number_ == numbers_.size()) next_number_ = 0;
    next_number_ += kKeyMark.size();
    return {&numbers_[next_number_ - kKeyMark.size()], kKeyMark.size()};
  }

  void start_batch(Client& client) {
    if (pause_ > Seconds::zero()) {
      std::this_thread::sleep_until(next_batch_);
      next_batch_ += std::chrono::duration_cast<Clock::duration>(pause_);
    }
    client.started = Clock::now();
    if (single_pass_ ? !has_numbers() : client.started >= deadline_) return;

    if (reconnect_) open(client);
    client.requests.clear();
    client.replies.clear();
    client.sent = client.matched = 0;
    for (size_t count = 0; count < pipeline_ && has_numbers(); ++count, ++requests_) {
      const std::string_view number = take_number();
      request_.append_to(client.requests, number, client.name);
      reply_.append_to(client.replies, number, client.name);
    }
    ++busy_;
    send_more(client);
  }

  void send_more(Client& client) const {
    const std::string_view unsent = std::string_view(client.requests).substr(client.sent);
    const ssize_t size = send(client.fd, unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size >= 0 || errno != EAGAIN) client.sent += static_cast<size_t>(check(size, "send"));

    const bool waits = client.sent < client.requests.size();
    if (waits == client.waits_to_send) return;
    client.waits_to_send = waits;
    watch(epoll_, EPOLL_CTL_MOD, client.fd, waits ? EPOLLIN | EPOLLOUT : EPOLLIN, client.index);
  }

  void receive(Client& client) {
    const std::string_view got = read_some(client.fd);
    const std::string_view wanted = std::string_view(client.replies).substr(client.matched);
    if (!wanted.starts_with(got)) {
      const auto same = static_cast<size_t>(
          std::mismatch(got.begin(), got.end(), wanted.begin(), wanted.end()).first - got.begin());
      fail("got " + excerpt(got.substr(same)) + " instead of " + excerpt(wanted.substr(same)));
    }
    client.matched += got.size();
    if (client.matched < client.replies.size()) return;

    latencies_.push_back(Clock::now() - client.started);
    --busy_;
    start_batch(client);
  }

  const std::string address_;
  const Template request_;
  const Template reply_;
  const std::string numbers_;
  const size_t pipeline_;
  const Seconds pause_;
  const bool resp3_;
  const bool reconnect_;
  const int epoll_ = check(epoll_create1(0), "epoll_create1");

  std::vector<Client> clients_;
  std::vector<char> buffer_ = std::vector<char>(256 << 10);
  std::vector<Clock::duration> latencies_;
  bool single_pass_ = false;
  Clock::time_point deadline_;
  Clock::time_point next_batch_;
  size_t next_number_ = 0;
  size_t requests_ = 0;
  size_t busy_ = 0;
};

// User and system time of all the threads of a process.
Seconds cpu_time(size_t pid) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(static_cast<pid_t>(pid), &clock) != 0) fail("the server has exited");
  check(clock_gettime(clock, &used), "clock_gettime");
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

void measure(const Options& options) {
  Load load(options);
  if (options.seconds("warm_up") > Seconds::zero()) load.run(options.seconds("warm_up"));

  const Seconds cpu_before = cpu_time(options.count("pid"));
  const Clock::time_point started = Clock::now();
  load.run(options.seconds("seconds"));
  const Seconds elapsed = Clock::now() - started;
  const Seconds cpu = cpu_time(options.count("pid")) - cpu_before;

  std::println(R"({{"requests": {}, "seconds": {}, "cpu": {}, "p50": {}, "p99": {}}})", load.requests(),
               elapsed.count(), cpu.count(), load.latency(50).count(), load.latency(99).count());
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  bench::measure(bench::Options(std::span(argv + 1, static_cast<size_t>(argc - 1))));
}
