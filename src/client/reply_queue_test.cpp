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
  EXPECT_EQ(queue.output().front(), expected);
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
  EXPECT_EQ(queue.output().front(), "a12b");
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

TEST(ReplyQueue, AllQueuesTogetherHaveABoundedNumberOfSlots) {
  std::vector<Slot> open;
  {
    std::vector<ReplyQueue> queues(8000);
    for (ReplyQueue& queue : queues) fill(queue, open);
    ReplyQueue last;
    EXPECT_EQ(fill(last, open), 8);
  }
  EXPECT_FALSE(ReplyQueue::slots_are_scarce());
}

TEST(Outbox, GivesBackWhatWentInAndThenHoldsNoMemory) {
  std::mt19937 random(1);
  const size_t idle = resp::Buffer::bytes_in_use();
  Outbox outbox;
  std::string expected;
  for (int step = 0; step < 600 || !outbox.empty(); ++step) {
    if (step < 600 && random() % 2 == 0) {
      const std::string frame = std::string(random() % (1 << random() % 20), 'a' + step % 26) + ".";
      const size_t already_sent = random() % 3 == 0 ? random() % (frame.size() + 1) : 0;
      Outbox later;
      (random() % 2 == 0 ? outbox : later).append(frame, already_sent);
      outbox.take(later);
      expected += frame.substr(already_sent);
    } else {
      const std::string_view sent = outbox.front().substr(0, 1 + random() % 200'000);
      ASSERT_TRUE(expected.starts_with(sent) && sent.empty() == expected.empty());
      expected.erase(0, sent.size());
      outbox.consume(sent.size());
    }
    ASSERT_EQ(outbox.size(), expected.size());
  }
  EXPECT_EQ(resp::Buffer::bytes_in_use(), idle);
}

TEST(Outbox, SharesALargeFrameButNotOneThatDiffers) {
  std::string frame(1 << 20, 'x');
  std::vector<Outbox> outboxes(3);
  outboxes[0].append(frame);
  const size_t one_copy = resp::Buffer::bytes_in_use();
  outboxes[1].append(frame, 10);
  EXPECT_EQ(resp::Buffer::bytes_in_use(), one_copy);
  frame.back() = 'y';
  outboxes[2].append(frame);
  EXPECT_EQ(outboxes[1].front().back(), 'x');
  EXPECT_EQ(outboxes[2].front().back(), 'y');
}

}  // namespace
}  // namespace respite::client
