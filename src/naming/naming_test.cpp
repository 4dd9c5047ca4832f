#include <gtest/gtest.h>

#include "naming/open_misses.h"
#include "naming/recent.h"

namespace respite::naming {
namespace {

using namespace std::chrono_literals;

constexpr OpenMisses::Time kStart{1h};

TEST(Recent, DropsWhatWasUsedLongestAgo) {
  Recent<int> table(2 * Recent<int>::cost("a"));
  table.add("a") = 1;
  table.add("b") = 2;
  EXPECT_EQ(table.add("a"), 1);
  table.add("c") = 3;
  EXPECT_EQ(table.find("b"), nullptr);
  EXPECT_EQ(*table.find("a"), 1);
  table.erase("a");
  table.add("d");
  EXPECT_EQ(*table.find("c"), 3);
}

TEST(OpenMisses, AFillIsSuspectOnlyWhenItsNameChangedMeaning) {
  OpenMisses misses;
  misses.add(0, "today", "monday", kStart, 10s);
  EXPECT_FALSE(misses.answer(0, "today", "monday", kStart));
  EXPECT_FALSE(misses.answer(0, "today", "tuesday", kStart));

  misses.add(0, "today", "monday", kStart, 10s);
  EXPECT_FALSE(misses.answer(1, "today", "tuesday", kStart));
  EXPECT_EQ(misses.answer(0, "today", "tuesday", kStart), "monday");
  EXPECT_FALSE(misses.answer(0, "today", "tuesday", kStart));
}

TEST(OpenMisses, AnOldFillCannotPassAsALaterReaders) {
  OpenMisses misses;
  misses.add(0, "today", "monday", kStart, 10s);
  misses.add(0, "today", "tuesday", kStart + 1s, 10s);
  EXPECT_TRUE(misses.answer(0, "today", "tuesday", kStart + 2s));
  EXPECT_TRUE(misses.answer(0, "today", "tuesday", kStart + 2s));
  EXPECT_FALSE(misses.answer(0, "today", "tuesday", kStart + 2s));
}

TEST(OpenMisses, SuspicionEndsWithTheOldMissesLeaseHoweverManyFollow) {
  for (const auto& [after, suspect] : {std::pair{9999ms, true}, {10000ms, false}, {10001ms, false}}) {
    OpenMisses misses;
    misses.add(0, "today", "monday", kStart, 10s);
    misses.add(0, "today", "tuesday", kStart + 9s, 10s);
    EXPECT_EQ(misses.answer(0, "today", "tuesday", kStart + after).has_value(), suspect);
  }
}

}  // namespace
}  // namespace respite::naming
