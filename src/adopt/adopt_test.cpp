#include <gmock/gmock.h>

#include <sstream>

#include "adopt/census.h"
#include "adopt/progress.h"
#include "adopt/selection.h"
#include "upstream/route.h"

namespace respite::adopt {
namespace {

using namespace std::chrono_literals;
using testing::EndsWith;

TEST(Selection, AReceiptSharesItsTargetsSlot) {
  const Selection selection("prod:", "k*", Direction::kIn);
  for (const std::string_view target : {"prod:k", "prod:{a}k", "prod:{}k", "prod:}{", "", "{"}) {
    EXPECT_EQ(upstream::slot_of({.bare = selection.receipt(target)}), upstream::slot_of({.bare = target}));
  }
}

TEST(Census, ListsTheLargestSegmentFirst) {
  Census census;
  for (const char* name : {"a:1", "b:1", "b:2:x", "plain", ":1:django"}) census.count(name);
  EXPECT_EQ(census.table(),
            "         2  \"b:*\"\n"
            "         1  \":1:*\"\n"
            "         1  \"a:*\"\n"
            "         1  without a segment, such as \"plain\"\n");
}

TEST(Census, NamesAFewKeysWithoutASegment) {
  Census census;
  for (const char* name : {"g", "f", "e", "d", "c", "b", "a"}) census.count(name);
  EXPECT_THAT(census.table(), EndsWith("7  without a segment, such as \"a\" \"b\" \"c\" \"d\" \"e\"\n"));
}

TEST(Census, ListsABoundedNumberOfSegments) {
  Census census;
  for (int i = 0; i < 1000; ++i) census.count(std::to_string(i) + ":x");
  EXPECT_EQ(census.total(), 1000U);
  EXPECT_THAT(census.table(), EndsWith("  800  in further segments\n"));
}

TEST(Progress, TheBarStopsAtFull) {
  EXPECT_EQ(progress_bar(1, 3), "[##########....................]  33%  1 of 3");
  EXPECT_EQ(progress_bar(4, 3), "[##############################]  100%  4 of 4");
}

TEST(Progress, ALogGetsALineEveryFewSeconds) {
  std::ostringstream log;
  const Progress::Clock::time_point start;
  {
    Progress progress(log, false, "Counting", 0, start);
    for (int second = 1; second <= 12; ++second) progress.advance(1, start + second * 1s);
  }
  EXPECT_EQ(log.str(), "Counting 5\nCounting 10\n");
}

}  // namespace
}  // namespace respite::adopt
