#include "mirror/mirror.h"

#include <gtest/gtest.h>

#include <deque>

#include "config/settings.h"
#include "net/loop.h"
#include "upstream/router.h"

namespace respite::mirror {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kOld = "$3\r\nold\r\n";
constexpr std::string_view kNew = "$3\r\nnew\r\n";

// The test plays Redis, and so decides the order of replies and pushes.
class ScriptedRouter final : public upstream::Router {
 public:
  void reply(std::string_view frame, upstream::Failure failure = upstream::Failure::kNone) {
    ASSERT_FALSE(owed.empty());
    const auto [sink, tag] = owed.front();
    owed.pop_front();
    sink->on_reply(tag, {frame, failure});
  }

  resp::Buffer& begin(const upstream::Route& /*route*/) override { return wire_; }
  void commit(upstream::ReplySink& sink, uint64_t tag, uint32_t /*commands*/) override {
    owed.emplace_back(&sink, tag);
  }
  std::unique_ptr<upstream::Dedicated> acquire(const upstream::Route& /*route*/,
                                               upstream::DedicatedHandler& /*handler*/) override {
    return nullptr;
  }
  void pause_reading(bool /*paused*/) override {}
  [[nodiscard]] bool is_up() const override { return true; }
  [[nodiscard]] upstream::Reply outage() const override { return {}; }
  void when_first_attempt_ends(std::function<void()> /*done*/) override {}
  [[nodiscard]] bool is_cluster() const override { return false; }
  [[nodiscard]] size_t shard_count() const override { return 1; }
  [[nodiscard]] uint32_t numbering() const override { return 0; }
  [[nodiscard]] size_t shard_of(upstream::Key /*key*/) const override { return 0; }
  [[nodiscard]] bool tracking_fresh() const override { return fresh; }
  void add_observer(upstream::Observer& added) override { observer = &added; }
  void remove_observer(upstream::Observer& /*removed*/) override { observer = nullptr; }
  [[nodiscard]] const upstream::ServerFacts& server() const override { return server_; }
  [[nodiscard]] const upstream::Credentials& credentials() const override { return credentials_; }

  std::deque<std::pair<upstream::ReplySink*, uint64_t>> owed;
  upstream::Observer* observer = nullptr;
  bool fresh = true;

 private:
  resp::Buffer wire_;
  upstream::ServerFacts server_;
  upstream::Credentials credentials_;
};

// The loop never runs, so its clock stands still.
class Mirroring : public ::testing::Test {
 protected:
  void read(std::string_view frame = kOld) { mirror_.observe_read(cache_, 0, "k", frame); }
  void copy(std::string_view pttl = ":-1\r\n") {
    read();
    router_.reply(pttl);
    router_.reply(kOld);
  }
  bool hits() { return mirror_.lookup(cache_, 0, "k").has_value(); }

  config::Cache cache_;
  net::Loop loop_;
  ScriptedRouter router_;
  Mirror mirror_{loop_, router_, "prod:", config::kMiB};
};

TEST_F(Mirroring, AnyChangeDuringAFetchSpoilsIt) {
  const std::vector<std::function<void()>> changes = {
      [&] { router_.observer->on_invalidate("prod:k"); },
      [&] { router_.observer->on_flush(); },
      [&] { router_.observer->on_tracking_lost(); },
      [&] { mirror_.end_write(mirror_.begin_write("k")); },
      [&] { read(kNew); },
  };
  for (const auto& change : changes) {
    read();
    router_.reply(":-1\r\n");
    change();
    router_.reply(kOld);
    EXPECT_FALSE(mirror_.stale(0, "k"));
  }
  copy();
  router_.observer->on_invalidate("test:k");
  EXPECT_TRUE(hits());
}

TEST_F(Mirroring, NothingIsFetchedDuringAWrite) {
  const Mirror::Write write = mirror_.begin_write("k");
  read();
  EXPECT_TRUE(router_.owed.empty());
  mirror_.end_write(write);
  copy();
  EXPECT_TRUE(hits());
}

TEST_F(Mirroring, AFenceCoversOnlyTheScriptsBeforeIt) {
  copy();
  mirror_.fence();
  mirror_.fence();
  router_.reply("+PONG\r\n");
  EXPECT_FALSE(hits());
  router_.reply("+PONG\r\n");
  EXPECT_TRUE(hits());
  mirror_.fence();
  router_.reply("-ERR\r\n", upstream::Failure::kMayHaveRun);
  EXPECT_FALSE(hits());
}

TEST_F(Mirroring, WithoutTrackingACopyIsOnlyStale) {
  copy();
  router_.fresh = false;
  EXPECT_FALSE(hits());
  router_.observer->on_tracking_lost();
  router_.fresh = true;
  EXPECT_FALSE(hits());
  EXPECT_EQ(mirror_.stale(0, "k")->frame, kOld);
  copy();
  EXPECT_TRUE(hits());
}

TEST_F(Mirroring, ACopyIsFreshStrictlyBeforeItsDeadline) {
  copy(":5001\r\n");
  cache_.stale_for = 4999ms;
  EXPECT_TRUE(hits());
  cache_.stale_for = 5000ms;
  EXPECT_FALSE(hits());
  EXPECT_EQ(mirror_.stale(0, "k")->left, 5000ms);
}

}  // namespace
}  // namespace respite::mirror
