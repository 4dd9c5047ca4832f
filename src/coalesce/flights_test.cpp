#include "coalesce/flights.h"

#include <gtest/gtest.h>

#include <random>

#include "pattern/pattern.h"

namespace respite::coalesce {
namespace {

using namespace std::chrono_literals;

std::string shape_of(std::string_view key) {
  std::string storage;
  return std::string(coalesce::shape_of(key, storage));
}

TEST(Shapes, CollapseIds) {
  EXPECT_EQ(shape_of("user:17:feed"), "user:*:feed");
  EXPECT_EQ(shape_of(":1:views/home"), ":*:views/home");
  EXPECT_EQ(shape_of("celery-task-meta-abcdefab-beef-4c1d-face"), "celery-task-meta-*");
  EXPECT_EQ(shape_of("laravel_cache:qWeRtYuIoPaSdFgHjKlZxC"), "laravel_cache:*");
  EXPECT_EQ(shape_of("{cart}:9*"), "\\{cart\\}:*\\*");
}

TEST(Shapes, AreShortGlobsThatMatchTheirKeys) {
  std::minstd_rand random(1);
  constexpr std::string_view kBytes("az9-_:/.*?[]{}\\ \0\xff", 18);
  for (int i = 0; i < 1000; ++i) {
    std::string key(random() % 200, ' ');
    for (char& byte : key) byte = kBytes[random() % kBytes.size()];
    const std::string shape = shape_of(key);
    ASSERT_TRUE(pattern::glob_matches(shape, key)) << shape;
    ASSERT_LT(shape.size(), 128U);
  }
}

class OneSidecar : public testing::Test {
 protected:
  // Redis answers the client's GET with nil. Returns whether the read is held.
  bool is_held(ClientId client, std::string_view key) {
    if (flights.hold(client, client, 0, {&key, 1}, now)) return true;
    flights.missed(client, 0, key, false, now);
    return false;
  }
  size_t released_after(Duration span) {
    now += span;
    if (flights.next_deadline() <= now) flights.expire(now);
    size_t count = 0;
    while (flights.next_released()) ++count;
    return count;
  }
  void waste_a_hold(std::string_view key) {
    ASSERT_FALSE(is_held(1, key));
    ASSERT_TRUE(is_held(2, key));
    ASSERT_EQ(released_after(500ms), 1U);
  }

  Time now = Time() + 1h;
  metrics::CacheCounters counters;
  Flights flights{counters, 500ms};
};

class AroundWait : public OneSidecar, public testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(BeforeAtAndAfter, AroundWait, testing::Values(-1, 0, 1));

TEST_P(AroundWait, AllHoldsEndTogether) {
  ASSERT_FALSE(is_held(1, "k"));
  ASSERT_TRUE(is_held(2, "k"));
  now += 300ms;
  ASSERT_TRUE(is_held(3, "k"));
  EXPECT_EQ(released_after(200ms + Duration(GetParam())), GetParam() < 0 ? 0U : 2U);
}

TEST_P(AroundWait, OnlyAStampedeThatAHoldWouldHaveStoppedBringsHoldsBack) {
  waste_a_hold("page:1");
  ASSERT_FALSE(is_held(1, "page:2"));
  ASSERT_FALSE(is_held(2, "page:2"));
  now += 500ms + Duration(GetParam());
  flights.filled(0, "page:2", now);
  flights.filled(0, "page:2", now);
  ASSERT_FALSE(is_held(1, "page:3"));
  EXPECT_EQ(is_held(2, "page:3"), GetParam() < 0);
}

TEST_F(OneSidecar, TheBudgetIsSpentByNewShapesAndRefundedByUsefulOnes) {
  const auto shape_is_held = [this](int length) {
    const std::string key(length, 'z');
    return !is_held(1, key) && is_held(2, key);
  };
  for (int length = 1; length <= Flights::kTrials; ++length) ASSERT_TRUE(shape_is_held(length));
  EXPECT_FALSE(shape_is_held(10));
  flights.filled(0, "z", now);
  EXPECT_TRUE(shape_is_held(11));
  released_after(Flights::kTrialInterval - 1ns);
  EXPECT_FALSE(shape_is_held(12));
  released_after(1ns);
  EXPECT_TRUE(shape_is_held(13));
}

TEST_F(OneSidecar, AHeldKeySurvivesAFloodOfOtherMisses) {
  ASSERT_FALSE(is_held(1, "hot"));
  ASSERT_TRUE(is_held(2, "hot"));
  for (size_t i = 0; i < 3 * Flights::kCapacity; ++i) flights.missed(3, 0, std::to_string(i), false, now);
  flights.filled(0, "hot", now);
  EXPECT_EQ(released_after(0ms), 1U);
  released_after(Flights::kWatch);
  EXPECT_TRUE(flights.empty());
}

TEST_F(OneSidecar, InAnyOrderOfEventsEachHoldEndsOnceAndWithinWait) {
  std::minstd_rand random(2);
  const std::array<std::string_view, 3> keys = {"k:1", "k:2", "other"};
  std::map<Flights::ReadId, Time> held;
  size_t holds = 0;
  for (Flights::ReadId read = 0; read < 20'000; ++read) {
    const ClientId client = read / 50 + random() % 5;
    const auto some = std::span(keys).subspan(random() % 2, 1 + random() % 2);
    const auto event = random() % 12;
    if (event == 0) flights.hang_up(client);
    if (event == 1) flights.deleted(0, some[0]);
    if (event == 2 || event == 3) flights.filled(0, some[0], now);
    if (event == 4) flights.expire(now += std::chrono::milliseconds(random() % 200));
    if (event > 4 && flights.hold(read, client, 0, some, now)) {
      held.emplace(read, now);
      ++holds;
    } else if (event > 4) {
      for (const std::string_view key : some) flights.missed(client, 0, key, false, now);
    }
    while (const auto released = flights.next_released()) ASSERT_EQ(held.erase(*released), 1U);
    ASSERT_TRUE(held.empty() || now < held.begin()->second + 500ms);
  }
  EXPECT_GT(holds, 1000U);
}

}  // namespace
}  // namespace respite::coalesce
