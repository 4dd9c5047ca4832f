#include <gtest/gtest.h>

#include <deque>

#include "coalesce/sidecar_model_test.h"

// Two sidecars and no network delay, so that each deadline can be met to the nanosecond.
namespace respite::coalesce::simulation {
namespace {

class TwoSidecars : public testing::Test {
 protected:
  static constexpr int kNoReply = -100;

  void start() {
    here.emplace(world, redis, cache, "here.");
    there.emplace(world, redis, cache, "there.");
  }
  void SetUp() override { start(); }

  // The result changes when the reply comes.
  const int& get(std::optional<Sidecar>& sidecar, ClientId client, const std::string& key = "k",
                 Sidecar::Behind behind = Sidecar::Behind::kNothing) {
    int& result = results.emplace_back(kNoReply);
    sidecar->get(
        client, {key}, [&result](const std::vector<int>& versions) { result = versions[0]; }, behind);
    world.run_for(0ms);
    return result;
  }
  // Whether the value was kept.
  bool fill(std::optional<Sidecar>& sidecar, ClientId client, Duration ttl = 100s) {
    sidecar->set(client, "k", 7, ttl);
    world.run_for(0ms);
    return redis.get("k").has_value();
  }
  void del(std::optional<Sidecar>& sidecar) {
    sidecar->del(99, "k");
    world.run_for(0ms);
  }

  config::Cache cache{.wait = 500ms, .lease = 10s};
  World world{0};
  Redis redis{world};
  std::optional<Sidecar> here;
  std::optional<Sidecar> there;
  std::deque<int> results;
};

class AroundADeadline : public TwoSidecars, public testing::WithParamInterface<int> {
 protected:
  void go_to(Duration deadline) { world.run_for(deadline + Duration(GetParam())); }
  static bool reached() { return GetParam() >= 0; }
};
INSTANTIATE_TEST_SUITE_P(BeforeAtAndAfter, AroundADeadline, testing::Values(-1, 0, 1));

TEST_P(AroundADeadline, WaitEndsTheHoldsOfTheWholeFleetTogether) {
  ASSERT_EQ(get(here, 1), kMiss);
  const int& first = get(there, 2);
  world.run_for(200ms);
  const int& later = get(here, 3);
  go_to(300ms);
  EXPECT_EQ(first, reached() ? kMiss : kNoReply);
  EXPECT_EQ(later, first);
  EXPECT_EQ(get(there, 4), first);
}

TEST_P(AroundADeadline, TheLeaseOfACrashedSidecarPassesToOneWaiter) {
  ASSERT_EQ(get(here, 1), kMiss);
  here->crashed = true;
  world.run_for(9900ms);
  const int& heir = get(there, 2);
  const int& other = get(there, 3);
  go_to(100ms);
  EXPECT_EQ(heir, reached() ? kMiss : kNoReply);
  EXPECT_EQ(other, kNoReply);
}

TEST_P(AroundADeadline, AFillAfterADeleteIsDiscardedUntilTheLeaseHasPassed) {
  ASSERT_EQ(get(here, 1), kMiss);
  del(there);
  go_to(10s);
  EXPECT_EQ(fill(here, 1), reached());
}

TEST_P(AroundADeadline, AStuckReplyCutsTheHoldShort) {
  ASSERT_EQ(get(here, 1), kMiss);
  const int& patient = get(there, 2);
  const int& hurried = get(there, 3, "k", Sidecar::Behind::kStuckReply);
  go_to(Leases::kGrace);
  EXPECT_EQ(hurried, reached() ? kMiss : kNoReply);
  EXPECT_EQ(there->policy->holds_cut_short, reached() ? 1U : 0U);
  EXPECT_EQ(patient, kNoReply);
}

TEST_P(AroundADeadline, OneReaderRefreshesFromRefreshBeforeAheadOfTheDeadline) {
  cache.refresh_before = 3s;
  cache.stale_for = 5s;
  start();
  ASSERT_TRUE(fill(here, 1, 20s + 5s));
  go_to(17s);
  EXPECT_EQ(get(there, 2), reached() ? kMiss : 7);
  EXPECT_EQ(get(here, 3), 7);
  EXPECT_EQ(get(there, 4), 7);
}

TEST_P(AroundADeadline, AValueThatIsAlwaysDueRestsForHalfItsLifetime) {
  cache.refresh_before = 1h;
  start();
  ASSERT_EQ(get(here, 1), kMiss);
  ASSERT_TRUE(fill(here, 1, 20s));
  EXPECT_EQ(get(there, 2), 7);
  go_to(10s);
  EXPECT_EQ(get(there, 2), reached() ? kMiss : 7);
}

TEST_P(AroundADeadline, AMissGetsItsTurnOnlyIfThatComesWithinWait) {
  cache.recompute_rate = 1;
  start();
  ASSERT_EQ(get(here, 1, "other"), kMiss);
  go_to(500ms);
  const int& reply = get(here, 2);
  world.run_for(499ms);
  EXPECT_EQ(reply, kNoReply);
  world.run_for(1ms);
  EXPECT_EQ(reply, reached() ? kMiss : kRefused);
}

TEST_F(TwoSidecars, ALateFillDoesNotPassAsALaterMisssFill) {
  ASSERT_EQ(get(here, 1), kMiss);
  del(there);
  ASSERT_EQ(get(here, 2), kMiss);
  const int& waiter = get(here, 3);
  EXPECT_FALSE(fill(here, 1));
  EXPECT_EQ(waiter, kNoReply);
  EXPECT_FALSE(fill(here, 2));
  EXPECT_EQ(waiter, kMiss);
  EXPECT_TRUE(fill(here, 3));
}

TEST_F(TwoSidecars, AMissThatIsNeverFilledIsForgottenAlthoughOthersKeepComing) {
  ASSERT_EQ(get(here, 1), kMiss);
  here->hang_up(1);
  for (int lifetime = 0; lifetime < 12; ++lifetime) {
    world.run_for(1s);
    ASSERT_EQ(get(here, 2), kMiss);
    ASSERT_TRUE(fill(here, 2, 1s));
  }
  del(there);
  ASSERT_EQ(get(here, 2), kMiss);
  EXPECT_TRUE(fill(here, 2));
}

TEST(Misses, AFillIsAsOldAsTheFirstMissOfItsBurst) {
  const Time start;
  Misses misses;
  misses.add(1, start, 10s);
  misses.add(2, start + 1s, 10s);
  misses.add(2, start + 2s, 10s);
  misses.add(3, start + 3s, 10s);
  EXPECT_EQ(misses.answer(2, start + 4s), start);
  EXPECT_EQ(misses.answer(3, start + 4s), start);
  misses.add(2, start + 5s, 10s);
  EXPECT_EQ(misses.answer(2, start + 6s), start + 5s);
  EXPECT_EQ(misses.answer(4, start + 6s), start + 2s);
}

TEST_F(TwoSidecars, AFillOnTheOtherReadersConnectionDoesNotShortenItsProtection) {
  ASSERT_EQ(get(here, 1), kMiss);
  world.run_for(5s);
  const int& second = get(here, 2);
  world.run_for(1s);
  ASSERT_EQ(second, kMiss);
  ASSERT_TRUE(fill(here, 2));
  del(there);
  world.run_for(8s);
  EXPECT_FALSE(fill(here, 1));
}

TEST(Forgotten, NoOpenMissGoesUnreported) {
  constexpr int kKeys = 300'000;
  const Time now;
  Forgotten forgotten;
  for (int i = 0; i < kKeys; ++i) forgotten.add(std::to_string(i), {.count = 2, .until = now + 1s});
  EXPECT_FALSE(forgotten.take("299999", now + 1s));
  for (int i = 0; i < kKeys; ++i) {
    const std::string name = std::to_string(i);
    const auto open = forgotten.take(name, now);
    ASSERT_TRUE(open ? open->count == 2 : forgotten.may_have_lost(name, now)) << name;
    ASSERT_FALSE(forgotten.may_have_lost(name, now + 1s));
  }
}

TEST_F(TwoSidecars, AShapeThatWaitsForItselfGetsItsFirstRereadThrough) {
  ASSERT_EQ(get(here, 1), kMiss);
  const int& reread = get(here, 1);
  EXPECT_EQ(reread, kNoReply);
  world.run_for(500ms);
  ASSERT_TRUE(fill(here, 1, 1s));
  world.run_for(20s);
  EXPECT_EQ(get(here, 1), kMiss);
  EXPECT_EQ(get(here, 1), kMiss);
  EXPECT_EQ(get(here, 1), kNoReply);
}

TEST_F(TwoSidecars, WithoutLeasesEachSidecarCoalescesAlone) {
  redis.is_full = true;
  EXPECT_EQ(get(here, 1), kMiss);
  EXPECT_EQ(get(there, 2), kMiss);
  const int& waiter = get(here, 3);
  EXPECT_EQ(waiter, kNoReply);
  ASSERT_TRUE(fill(here, 1));
  EXPECT_EQ(waiter, 7);
}

TEST_F(TwoSidecars, WaitersShareOneQuestionToRedis) {
  ASSERT_EQ(get(here, 1), kMiss);
  for (ClientId client = 2; client < 100; ++client) get(there, client);
  world.run_for(400ms);
  EXPECT_EQ(there->questions, 1);
  ASSERT_TRUE(fill(here, 1));
  EXPECT_EQ(there->holds, 98);
}

TEST_F(TwoSidecars, DrainingEndsHoldsAndGivesTheLeaseBack) {
  ASSERT_EQ(get(here, 1), kMiss);
  const int& local = get(here, 2);
  const int& remote = get(there, 3);
  here->drain();
  world.run_for(0ms);
  EXPECT_EQ(local, kMiss);
  EXPECT_EQ(remote, kMiss);
}

TEST_F(TwoSidecars, EndlessMissingKeysFitInABoundedTable) {
  const std::string padding(100'000, 'x');
  for (int i = 0; i < 400; ++i) {
    here->leases.missed(1, {here->policy, 0, std::to_string(i) + padding}, world.now());
    here->leases.advance(world.now());
    world.run_for(0ms);
  }
  EXPECT_LE(here->leases.size(), Leases::kMostBytes / padding.size() + 1);
}

}  // namespace
}  // namespace respite::coalesce::simulation
