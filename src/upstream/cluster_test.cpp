#include <gmock/gmock.h>

#include <map>
#include <random>
#include <set>

#include "resp/writer.h"
#include "upstream/redirect.h"
#include "upstream/route.h"
#include "upstream/scatter.h"

namespace respite::upstream {
namespace {

std::string encoded(const std::vector<std::string>& words) {
  resp::Buffer out;
  resp::write_command(out, std::vector<std::string_view>(words.begin(), words.end()));
  return std::string(out.view());
}

Reply merge_of(Scatter& scatter, const std::vector<Reply>& replies) {
  for (size_t part = 0; part < replies.size(); ++part) {
    EXPECT_EQ(scatter.take(part, replies[part]), part + 1 == replies.size());
  }
  return scatter.merged();
}

TEST(Slot, FollowsTheClusterSpecification) {
  EXPECT_EQ(slot_of({.bare = "123456789"}), 0x31C3);
  EXPECT_EQ(slot_of({"1234", "56789"}), 0x31C3);
  EXPECT_EQ(slot_of({"prod:", "a{123456789}{b}"}), 0x31C3);
  EXPECT_EQ(slot_of({.bare = "{{a}}"}), slot_of({.bare = "{a"}));
  EXPECT_NE(slot_of({.bare = "{}{a}"}), slot_of({.bare = "a"}));
}

TEST(Slot, HasATagForAnyKey) {
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string key(random() % 8, '\0');
    for (char& byte : key) byte = random() % 3 == 0 ? "{}"[random() % 2] : static_cast<char>(random());
    const std::string tagged = "x{" + std::string(slot_tag({"prod:", key})) + "}" + key;
    ASSERT_EQ(slot_of({"prod:", tagged}), slot_of({"prod:", key}));
  }
}

TEST(Slot, HasATagForEverySlot) {
  std::set<uint16_t> seen;
  for (int number = 0; seen.size() < kSlotCount; ++number) {
    const std::string key = std::to_string(number);
    const uint16_t slot = slot_of({.bare = key});
    ASSERT_EQ(slot_of({.bare = slot_tag({.bare = key})}), slot);
    seen.insert(slot);
  }
}

TEST(Redirect, IsReadFromItsError) {
  const Redirect ask = parse_redirect("-ASK 3999 ::1:6381\r\n").value();
  EXPECT_EQ(ask.kind, Redirect::Kind::kAsk);
  EXPECT_EQ(ask.slot, 3999);
  EXPECT_EQ(ask.address.text(), "[::1]:6381");
  EXPECT_EQ(parse_redirect("-MOVED 1 :6380\r\n").value().address.host, "");
  for (const char* frame :
       {"-MOVED \r\n", "-MOVED 1\r\n", "-MOVED a:1\r\n", "-MOVED 16384 a:1\r\n", "-MOVED -1 a:1\r\n",
        "-ASK 1 a:65536\r\n", "-ASK 1 a:\r\n", "+MOVED 1 a:1\r\n", "-TRYAGAIN later\r\n"}) {
    EXPECT_FALSE(parse_redirect(frame)) << frame;
  }
}

TEST(Redirect, IsFollowedOnlyIfNothingRan) {
  const std::string_view moved = "-MOVED 1 a:1\r\n";
  const std::string push = encoded({"RPUSH", "k", "v"});
  const std::string transaction = encoded({"MULTI"}) + push + encoded({"EXEC"});
  EXPECT_TRUE(redirect_of({.frame = "-EXECABORT\r\n", .first_error = moved, .request = transaction}, 3));
  EXPECT_FALSE(redirect_of({.frame = moved, .request = push + push}, 2));
}

TEST(Scatter, AnswersAnMgetInTheClientsOrderWhateverTheOrderOfTheReplies) {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    std::vector<std::string> keys{"a", "b"};
    while (random() % 20 != 0)
      keys.push_back("{" + std::to_string(random() % 5) + "}" + std::to_string(random() % 3));
    const std::string expected = encoded(keys);
    keys.insert(keys.begin(), "MGET");
    const auto scatter = Scatter::by_slot(encoded(keys));

    std::multimap<uint64_t, size_t> shuffled;
    for (size_t part = 0; part < scatter->size(); ++part) shuffled.emplace(random(), part);
    for (const auto& [place, part] : shuffled) {
      resp::Buffer command;
      scatter->encode(part, command);
      // Each key's value is its name.
      std::vector<std::string> values;
      for (const resp::Value word : resp::Value(command.view())) values.emplace_back(word.text());
      values.erase(values.begin());
      for (const std::string& key : values) ASSERT_EQ(slot_of({.bare = key}), scatter->slot(part));
      scatter->take(part, {encoded(values)});
    }
    ASSERT_EQ(scatter->merged().frame, expected);
  }
}

TEST(Scatter, LeavesAloneWhatNeedsNoSplitOrMayNotBeSplit) {
  for (const std::string& request :
       {encoded({"DEL", "a"}), encoded({"MGET", "{t}a", "{t}b"}), encoded({"MSET", "a", "b"}),
        encoded({"MSET", "a", "1", "b"}), encoded({"MSETNX", "a", "1", "b", "2"})}) {
    EXPECT_EQ(Scatter::by_slot(request), nullptr) << request;
  }
}

TEST(Scatter, SaysNotSentOnlyIfNoPartRan) {
  const Reply unsent{"-unsent\r\n", Failure::kNotSent};
  const Reply lost{"-lost\r\n", Failure::kMayHaveRun};
  const auto failure_after = [](const std::vector<Reply>& replies) {
    return merge_of(*Scatter::by_slot(encoded({"DEL", "a", "b"})), replies).failure;
  };
  EXPECT_EQ(failure_after({unsent, unsent}), Failure::kNotSent);
  EXPECT_EQ(failure_after({unsent, lost}), Failure::kMayHaveRun);
  EXPECT_EQ(failure_after({unsent, {":1\r\n"}}), Failure::kMayHaveRun);
}

TEST(Scatter, MergesWhatEveryPrimarySays) {
  const auto merged = [](const std::vector<std::string>& words, const std::vector<Reply>& replies) {
    return std::string(merge_of(*Scatter::by_shard(encoded(words), 2), replies).frame);
  };
  EXPECT_EQ(merged({"SCRIPT", "EXISTS", "a", "b"}, {{"*2\r\n:1\r\n:1\r\n"}, {"*2\r\n:1\r\n:0\r\n"}}),
            "*2\r\n:1\r\n:0\r\n");
  EXPECT_EQ(merged({"SCRIPT", "FLUSH"}, {{resp::kOk}, {resp::kOk}}), resp::kOk);
  EXPECT_EQ(merged({"SCRIPT", "FLUSH"}, {{resp::kOk}, {"-BUSY\r\n"}}), "-BUSY\r\n");
}

}  // namespace
}  // namespace respite::upstream
