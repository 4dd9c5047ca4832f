#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <sstream>

#include "command/spec.h"
#include "config/settings.h"
#include "lifetime/calendar.h"
#include "lifetime/plan.h"
#include "lifetime/set_options.h"
#include "lifetime/terms.h"

namespace respite::lifetime {
namespace {

using namespace std::chrono_literals;
using command::Id;
using ::testing::HasSubstr;

WallTime utc(int year, unsigned month, unsigned day, std::chrono::minutes time = 0min) {
  return std::chrono::sys_days(std::chrono::year(year) / month / day) + time;
}

resp::OwnedArgs split(const std::string& line) {
  std::istringstream stream(line);
  const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
  return resp::OwnedArgs(std::vector<std::string_view>(words.begin(), words.end()));
}

TEST(SetOptions, OnlyAWellFormedSetWithoutExpiryNeedsKeepTtl) {
  for (const char* line : {"SET k v", "SET k EX", "SET k v nx GET", "SET k v XX XX", "SET k v IFEQ EX",
                           "SET k v ifdne KEEPTTL GET"}) {
    EXPECT_TRUE(needs_keep_ttl(split(line).args())) << line;
  }
  for (const char* line : {"SET k", "SET k v EX 1", "SET k v GET pxat 1", "SET k v KEEPTTL", "SET k v EX",
                           "SET k v NX XX", "SET k v NX IFEQ a", "SET k v IFNE", "SET k v NOSUCH"}) {
    EXPECT_FALSE(needs_keep_ttl(split(line).args())) << line;
  }
}

TEST(SetOptions, TheLastOfARepeatedTimeCounts) {
  const auto line = split("EX 1 EX 2");
  EXPECT_EQ(parse_set_options(line.args())->time, "2");
  EXPECT_FALSE(parse_set_options(split("EX 1 PX 2").args()));
}

std::chrono::milliseconds length_of(const std::string& zone, const char* day_before, const char* day) {
  const config::Daily daily{.zone = zone};
  return *Calendar(daily).expiry(day) - *Calendar(daily).expiry(day_before);
}

TEST(Calendar, DaysAreAsLongAsTheirZoneSays) {
  EXPECT_EQ(length_of("America/New_York", "20240309", "20240310"), 23h);
  EXPECT_EQ(length_of("America/New_York", "20241102", "20241103"), 25h);
  EXPECT_EQ(length_of("Australia/Lord_Howe", "20240406", "20240407"), 24h + 30min);
  EXPECT_EQ(length_of("Asia/Kolkata", "20240228", "20240229"), 24h);
}

TEST(Calendar, TheBoundaryBelongsToTheNewDay) {
  const config::Daily daily{.zone = "Asia/Kolkata", .grace = 1h};
  const Calendar calendar(daily);
  const WallTime midnight = utc(2024, 12, 31, 18h + 30min);
  EXPECT_EQ(calendar.resolve("today", midnight - 1ns), "20241231");
  EXPECT_EQ(calendar.resolve("today", midnight), "20250101");
  EXPECT_EQ(calendar.resolve("tomorrow", midnight), "20250102");
  EXPECT_EQ(calendar.resolve("yesterday", midnight), "20241231");
  EXPECT_EQ(calendar.resolve("Today", midnight), std::nullopt);
  EXPECT_EQ(calendar.expiry("20241231"), midnight + 1h);
}

TEST(Calendar, ADayWithoutMidnightBeginsWhenTheClocksJump) {
  const config::Daily daily{.zone = "America/Sao_Paulo"};
  const WallTime jump = utc(2018, 11, 4, 3h);
  EXPECT_EQ(Calendar(daily).resolve("today", jump - 1ms), "20181103");
  EXPECT_EQ(Calendar(daily).resolve("today", jump), "20181104");
  EXPECT_EQ(Calendar(daily).expiry("20181103"), jump);
  EXPECT_EQ(Calendar(daily).expiry("20181104"), jump + 23h);
}

TEST(Calendar, TodayNeverGoesBackAndEndsWhenItsKeysExpire) {
  for (const char* zone : {"America/St_Johns", "America/Havana", "Australia/Lord_Howe"}) {
    for (const auto starts_at : {0min, 90min, 150min}) {
      const config::Daily daily{.zone = zone, .format = "%Y-%m-%d", .starts_at = starts_at};
      const Calendar calendar(daily);
      for (WallTime now = utc(2006, 10, 27); now < utc(2006, 10, 31); now += 15min) {
        ASSERT_LT(now, *calendar.expiry(*calendar.resolve("today", now))) << zone;
        ASSERT_GE(now, *calendar.expiry(*calendar.resolve("yesterday", now))) << zone;
      }
    }
  }
}

TEST(Calendar, OnlyWhatTheFormatPrintsIsADate) {
  const config::Daily daily{.zone = "UTC"};
  for (const char* date : {"", "today", "20230229", "20241301", "2024011", " 20240101", "202401011",
                           "2024-01-01", "infinite-future"}) {
    EXPECT_EQ(Calendar(daily).expiry(date), std::nullopt) << date;
  }
  EXPECT_TRUE(Calendar(daily).expiry("99991231"));
}

TEST(Terms, ALifetimeIsPositiveAndWithinBothTheWishAndTheBudget) {
  std::mt19937 random(1);
  const auto up_to = [&](unsigned most) { return std::chrono::milliseconds(1 + random() % most); };
  for (int round = 0; round < 5000; ++round) {
    const config::Cache cache{.max_age = up_to(50), .jitter = random() % 100 / 100.0, .stale_for = up_to(30)};
    const Target target{.cache = &cache, .since_miss = up_to(20)};
    const Terms terms(target, {.random = random() % 100 / 100.0});
    const auto wanted = up_to(60);
    const std::chrono::milliseconds granted(terms.grant({wanted.count()}).ms);
    ASSERT_EQ(terms.is_spent(), target.since_miss >= *cache.max_age);
    ASSERT_GT(granted, 0ms);
    ASSERT_LE(granted, wanted + *cache.stale_for);
    ASSERT_TRUE(terms.is_spent() || granted <= *cache.max_age - target.since_miss);
  }
}

// What the scripts do in Redis is tested in proto-tests/test_lifetimes.py.
class Planning : public ::testing::Test {
 protected:
  // The steps as text, with "script" for each EVAL and "same" for the client's command.
  std::string steps(Id id, const std::string& line) {
    const command::Spec spec{
        .id = id, .handling = command::Handling::kForward, .writes = true, .key_specs = {{.written = true}}};
    args_ = split(line);
    std::vector<uint32_t> keys{1};
    std::vector<Target> targets{target_};
    for (uint32_t at = 3; id == Id::kMSet && at < args_.args().size(); at += 2) {
      keys.push_back(at);
      targets.emplace_back();
    }
    plan_ = plan({.spec = &spec, .args = args_.args(), .keys = keys}, targets, context_);

    std::string text = plan_.error;
    for (const Step& step : plan_.steps) {
      text += text.empty() ? "" : "; ";
      if (step.words.empty() || step.words[0] == "eval") {
        text += step.words.empty() ? "same" : "script";
        continue;
      }
      for (const auto& word : step.words) text.append(&word == step.words.data() ? "" : " ").append(word);
    }
    return text;
  }

  std::string answer(std::initializer_list<std::string_view> frames) {
    const std::vector<resp::Value> replies(frames.begin(), frames.end());
    resp::Buffer out;
    plan_.finish(replies, out);
    return std::string(out.view());
  }

  config::Cache cache_;
  Target target_{.cache = &cache_};
  Context context_{.wall = WallTime(1000s), .random = 0.5};
  resp::OwnedArgs args_;
  Plan plan_;
};

TEST_F(Planning, TheTtlGoesToWritesThatNameNone) {
  cache_.ttl = 60s;
  EXPECT_EQ(steps(Id::kSet, "SET k v"), "set k v keepttl; pexpire k 60000 nx");
  EXPECT_TRUE(plan_.outcomes[0].kept_ttl);
  EXPECT_EQ(steps(Id::kSet, "SET k v EX 90 XX"), "set k v xx px 90000");
  EXPECT_EQ(steps(Id::kSet, "SET k v GET"), "script");
  EXPECT_EQ(steps(Id::kGetSet, "GETSET k v"), "set k v get px 60000");
  EXPECT_EQ(steps(Id::kHSet, "HSET k f v"), "same; pexpire k 60000 nx");
  EXPECT_EQ(steps(Id::kMSet, "MSET k v other w"), "set k v px 60000; set other w");
  EXPECT_EQ(answer({"+OK\r\n", "-OOM\r\n"}), "-OOM\r\n");
  EXPECT_EQ(steps(Id::kSetNx, "SETNX k v"), "set k v nx px 60000");
  EXPECT_EQ(answer({"_\r\n"}), ":0\r\n");
  context_.keep_ttl = false;
  EXPECT_EQ(steps(Id::kSet, "SET k v"), "set k v px 60000");
}

TEST_F(Planning, RedisGetsToRefuseABadTime) {
  cache_.max_age = 60s;
  for (const char* line :
       {"SET k v EX 0", "SET k v PX -1", "SET k v EX 1.5", "SET k v EX 9223372036854775"}) {
    EXPECT_EQ(steps(Id::kSet, line), "") << line;
  }
}

TEST_F(Planning, AWriteLeftWithoutExpiryIsReported) {
  EXPECT_EQ(steps(Id::kSet, "SET k v"), "set k v keepttl; pttl k");
  EXPECT_EQ(answer({"+OK\r\n", ":-1\r\n"}), "+OK\r\n");
  EXPECT_TRUE(plan_.outcomes[0].without_ttl);
}

TEST_F(Planning, TheBudgetRunsFromTheMiss) {
  cache_.max_age = 60s;
  cache_.stale_for = 10s;
  target_.since_miss = 5s;
  EXPECT_EQ(steps(Id::kSetEx, "SETEX k 20 v"), "set k v px 30000");
  EXPECT_EQ(steps(Id::kSetEx, "SETEX k 600 v"), "set k v px 55000");
  EXPECT_EQ(steps(Id::kSet, "SET k v EXAT 1020"), "set k v pxat 1030000");
  EXPECT_EQ(steps(Id::kSet, "SET k v EXAT 2000"), "set k v px 55000");
  EXPECT_EQ(steps(Id::kSet, "SET k v EXAT 1000"), "set k v pxat 1000000");
  target_.since_miss = 60s - 1ms;
  EXPECT_EQ(steps(Id::kSetEx, "SETEX k 20 v"), "set k v px 1");
  target_.since_miss = 60s;
  EXPECT_EQ(steps(Id::kSetEx, "SETEX k 20 v"), "unlink k");
  EXPECT_EQ(answer({":0\r\n"}), "+OK\r\n");
  EXPECT_TRUE(plan_.outcomes[0].discarded);
  EXPECT_EQ(steps(Id::kGetSet, "GETSET k v"), "set k v get px 1");
}

TEST_F(Planning, JitterShortensWhatTheBudgetLeavesAndNoAbsoluteTime) {
  cache_.max_age = 100s;
  cache_.jitter = 0.5;
  EXPECT_EQ(steps(Id::kSet, "SET k v EX 600"), "set k v px 75000");
  EXPECT_EQ(steps(Id::kSet, "SET k v EXAT 1020"), "set k v pxat 1020000");
}

TEST_F(Planning, TheRefresherReplacesTheValueAndRestartsItsLife) {
  cache_.ttl = 60s;
  target_.refreshing = true;
  for (const char* line : {"SET k v", "SET k v NX", "SET k v KEEPTTL"}) {
    EXPECT_EQ(steps(Id::kSet, line), "set k v px 60000") << line;
  }
}

TEST_F(Planning, ADailyKeyExpiresWithItsDayAndCannotBeWrittenAfter) {
  cache_.daily = config::Daily{.zone = "UTC", .grace = 1h};
  target_.date = "19700101";
  context_.wall = WallTime(25h - 1ms);
  EXPECT_EQ(steps(Id::kSet, "SET k v EX 5 NX"), "set k v nx pxat 90000000");
  EXPECT_EQ(steps(Id::kHSet, "HSET k f v"), "same; pexpireat k 90000000");
  EXPECT_EQ(steps(Id::kExpire, "EXPIRE k 5"), "pexpireat k 90000000");
  context_.wall = WallTime(25h);
  EXPECT_THAT(steps(Id::kSet, "SET k v"), HasSubstr("are over"));
  EXPECT_TRUE(plan_.steps.empty());
  EXPECT_EQ(steps(Id::kDel, "DEL k"), "");
  target_.fate = Fate::kDrop;
  EXPECT_EQ(steps(Id::kSet, "SET k v"), "exists k");
}

}  // namespace
}  // namespace respite::lifetime
