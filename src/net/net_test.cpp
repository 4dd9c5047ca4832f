#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <random>

#include "net/connect.h"
#include "net/listener.h"
#include "net/timer.h"

namespace respite::net {
namespace {

using namespace std::chrono_literals;

struct Job final : Deferred {
  void run_deferred() override { ++runs; }
  int runs = 0;
};

// Sends `to_send`, and collects what arrives, a few bytes at a time, until the other side ends.
struct Peer final : Stream::Handler {
  void start(std::unique_ptr<Stream> connected) {
    stream = std::move(connected);
    stream->set_handler(*this);
    stream->wait_readable();
    stream->wait_writable();
  }
  void on_readable() override {
    std::array<char, 5000> bytes;
    const IoResult result = stream->read(bytes);
    received.append(bytes.data(), result.bytes);
    result.status > IoStatus::kWouldBlock ? on_end() : stream->wait_readable();
  }
  void on_writable() override {
    to_send.remove_prefix(stream->write(to_send).bytes);
    to_send.empty() ? stream->shutdown_write() : stream->wait_writable();
  }

  std::string_view to_send;
  std::function<void()> on_end;
  std::string received;
  std::unique_ptr<Stream> stream;
};

Address unix_address() { return {.path = testing::TempDir() + "respite-net-" + std::to_string(getpid())}; }

std::string error_of_connecting(Loop& loop, const Address& address) {
  std::string error;
  const auto attempt = connect(loop, address, nullptr, [&](const Connected& stream) {
    error = stream.error_or("");
    loop.stop();
  });
  loop.run();
  return error;
}

TEST(Loop, RunsDeferredWorkOnceUnlessItIsDestroyed) {
  Loop loop;
  Job kept;
  loop.post([&] {
    Job destroyed;
    loop.defer(kept);
    loop.defer(destroyed);
    loop.defer(kept);
    EXPECT_EQ(kept.runs, 0);
    loop.stop();
  });
  loop.run();
  EXPECT_EQ(kept.runs, 1);
}

TEST(Timer, RunsInOrderOfDeadlineAfterAnyMovesAndCancellations) {
  Loop loop;
  std::mt19937 random(1);
  std::vector<std::unique_ptr<Timer>> timers;
  std::vector<Clock::time_point> ran;
  timers.reserve(200);
  for (size_t i = 0; i < 200; ++i) {
    timers.push_back(std::make_unique<Timer>(loop, [&, i] {
      ran.push_back(timers[i]->deadline());
      timers[i].reset();
    }));
  }
  for (int step = 0; step < 2000; ++step) {
    Timer& timer = *timers[random() % timers.size()];
    random() % 4 == 0 ? timer.cancel() : timer.start_at(loop.now() - 1ns * (1 + random() % 100'000));
  }
  const auto active = std::ranges::count_if(timers, [](const auto& timer) { return timer->active(); });
  Timer last(loop, [&] { loop.stop(); });
  last.start_after(0s);
  loop.run();
  EXPECT_EQ(std::ssize(ran), active);
  EXPECT_TRUE(std::ranges::is_sorted(ran));
}

TEST(Timer, ThatRestartsItselfAtOnceLetsOthersRun) {
  Loop loop;
  Timer timer(loop, [&] {
    timer.start_after(0s);
    loop.post([&] { loop.stop(); });
  });
  timer.start_after(0s);
  loop.run();
  EXPECT_TRUE(timer.active());
}

TEST(Stream, CarriesMoreThanTheSocketsHoldBothWaysAtOnce) {
  std::string bytes(size_t{8} << 20, 'x');
  for (size_t i = 0; i < bytes.size(); i += 997) bytes[i] = static_cast<char>(i);
  for (const Address& address :
       {Address{.host = "127.0.0.1"}, Address{.host = "localhost"}, unix_address()}) {
    Loop loop;
    std::array<Peer, 2> peers;
    int ended = 0;
    for (Peer& peer : peers) {
      peer.to_send = bytes;
      peer.on_end = [&] { ++ended == 2 ? loop.stop() : void(); };
    }
    const Listener listener(loop, address, [&](auto stream) { peers[0].start(std::move(stream)); });
    ASSERT_EQ(listener.error(), "");
    const auto attempt = connect(loop, listener.address(), nullptr,
                                 [&](Connected stream) { peers[1].start(std::move(stream).value()); });
    loop.run();
    for (const Peer& peer : peers) EXPECT_TRUE(peer.received == bytes) << address.text();
  }
}

TEST(Listener, TakesOverNeitherALiveSocketNorAnotherFile) {
  Loop loop;
  const auto ignore = [](auto) {};
  for (const Address& address : {Address{.host = "127.0.0.1"}, unix_address()}) {
    const Listener first(loop, address, ignore);
    EXPECT_EQ(Listener(loop, first.address(), ignore).error(), "Address already in use");
    EXPECT_EQ(error_of_connecting(loop, first.address()), "");
  }
  std::ofstream(unix_address().path) << "data";
  EXPECT_NE(Listener(loop, unix_address(), ignore).error(), "");
  EXPECT_TRUE(std::filesystem::remove(unix_address().path));
}

TEST(Connect, SaysWhyItFailed) {
  Loop loop;
  EXPECT_EQ(error_of_connecting(loop, unix_address()), "No such file or directory");
  EXPECT_EQ(error_of_connecting(loop, {.path = std::string(200, 'x')}), "File name too long");
}

}  // namespace
}  // namespace respite::net
