#include "client/reply_queue.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>

namespace respite::client {
namespace {

constexpr ReplyQueue::Time kStart;

size_t fill(ReplyQueue& queue, std::vector<Slot>& open, size_t request_size = 10) {
  const size_t before = open.size();
  while (queue.has_room()) open.push_back(queue.open(request_size, nullptr, kStart));
  return open.size() - before;
}

void answer_all(ReplyQueue& queue, std::vector<Slot>& open, std::string_view frame) {
  for (const Slot slot : std::exchange(open, {})) queue.answer(slot, frame, kStart);
  queue.output().clear();
}

TEST(ReplyQueue, KeepsTheOrderOfCommandsWhateverTheOrderOfAnswers) {
  std::mt19937 random(1);
  ReplyQueue queue;
  std::vector<Slot> open;
  std::string expected;
  for (int step = 0; step < 5000 || !open.empty(); ++step) {
    if (step < 5000 && (open.empty() || random() % 2 == 0)) {
      open.push_back(queue.open(1, nullptr, kStart));
      expected += std::to_string(open.back()) + ",";
      queue.set_held(open.back(), random() % 4 == 0);
      continue;
    }
    std::swap(open[random() % open.size()], open.back());
    queue.answer(open.back(), std::to_string(open.back()) + ",", kStart);
    open.pop_back();
    queue.shrink();
  }
  EXPECT_TRUE(queue.all_answered());
  EXPECT_EQ(queue.output().view(), expected);
  EXPECT_EQ(queue.buffered(), expected.size());
}

TEST(ReplyQueue, APushNeverOvertakesAnEarlierReply) {
  ReplyQueue queue;
  const Slot first = queue.open(1, nullptr, kStart);
  const Slot second = queue.open(1, nullptr, kStart);
  queue.push("a");
  queue.answer(second, "2", kStart);
  queue.push("b");
  queue.answer(first, "1", kStart);
  EXPECT_EQ(queue.output().view(), "a12b");
}

TEST(ReplyQueue, TheWindowOpensOnSmallRepliesAndNarrowsOnLargeOnes) {
  ReplyQueue queue;
  std::vector<Slot> open;
  EXPECT_EQ(fill(queue, open), 16);
  answer_all(queue, open, "+OK\r\n");
  EXPECT_EQ(fill(queue, open), 32);
  answer_all(queue, open, std::string(1 << 20, 'x'));
  EXPECT_EQ(fill(queue, open), 4);
  answer_all(queue, open, "+OK\r\n");
  EXPECT_EQ(fill(queue, open, 100 << 20), 1);
}

TEST(ReplyQueue, HeldReadsLeaveRoomForTheFillBehindThem) {
  ReplyQueue queue;
  std::vector<Slot> open;
  fill(queue, open);
  queue.set_held(open[0], true);
  EXPECT_TRUE(queue.has_room());
  queue.set_held(open[0], false);
  EXPECT_FALSE(queue.has_room());
}

TEST(ReplyQueue, TimesEachCommandUntilItsAnswer) {
  ReplyQueue queue;
  metrics::Histogram duration;
  queue.answer(queue.open(1, &duration, kStart), "+OK\r\n", kStart + std::chrono::milliseconds(3));
  EXPECT_EQ(duration.count(), 1);
  EXPECT_EQ(duration.sum, std::chrono::milliseconds(3));
}

}  // namespace
}  // namespace respite::client
