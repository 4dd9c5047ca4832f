#include "pattern/pattern.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "pattern/set.h"
#include "pattern/token.h"

namespace respite::pattern {
namespace {

// The obvious, exponential matcher. It appends what each name captured, last name first.
bool naive_match(std::string_view pattern, std::string_view key, std::vector<std::string_view>& captured) {
  if (pattern.empty()) return key.empty();
  const Token token = take_pattern_token(pattern);
  const bool is_star = token.kind == Token::Kind::kStar;
  const bool is_capture = token.kind == Token::Kind::kCapture;
  size_t longest = 0;
  while (longest < key.size() && token.accepts(key[longest]) && (is_star || is_capture || longest == 0))
    ++longest;
  for (size_t size = longest + 1; size-- > (is_star ? 0 : 1);) {
    if (!naive_match(pattern, key.substr(size), captured)) continue;
    if (is_capture) captured.push_back(key.substr(0, size));
    return true;
  }
  return false;
}

bool naive_match(std::string_view pattern, std::string_view key) {
  std::vector<std::string_view> captured;
  return naive_match(pattern, key, captured);
}

std::string random_text(std::mt19937& random, const std::vector<std::string>& pieces, size_t most) {
  std::string text;
  for (size_t left = random() % (most + 1); left > 0; --left) text += pieces[random() % pieces.size()];
  return text;
}

const std::vector<std::string> kKeyPieces = {"a", "b", ":", "\xff"};
const std::vector<std::string> kGlobPieces = {"a", "b", ":", "*", "*", "?", "[^a]", "[a-b]", "\\a", "\xff"};
const std::vector<std::string> kPatternPieces = {"a", "b", ":", ":", "*", "?", "[^a]", "{x}", "{x}"};

TEST(Glob, FollowsRedisInItsCorners) {
  EXPECT_TRUE(glob_matches("h[c-a]llo", "hbllo"));
  EXPECT_TRUE(glob_matches("[\\]]", "]"));
  EXPECT_TRUE(glob_matches("[a-]x]", "_"));
  EXPECT_TRUE(glob_matches("a[bc", "ac"));
  EXPECT_TRUE(glob_matches("a\\", "a\\"));
  EXPECT_TRUE(glob_matches("[^]", "x"));
  EXPECT_TRUE(glob_matches("{id}", "{id}"));
  EXPECT_FALSE(glob_matches("{id}", "7"));
  EXPECT_FALSE(glob_matches("[]", "]"));
  EXPECT_FALSE(glob_matches("a\\*", "ab"));
}

TEST(Glob, AgreesWithTheNaiveMatcher) {
  std::mt19937 random(1);
  for (int round = 0; round < 20000; ++round) {
    const std::string glob = random_text(random, kGlobPieces, 5);
    const std::string key = random_text(random, kKeyPieces, 6);
    ASSERT_EQ(glob_matches(glob, key), naive_match(glob, key)) << glob << " " << key;
  }
}

TEST(Pattern, EscapedTextMatchesOnlyItself) {
  const std::string text = "{id}*?[a]\\";
  EXPECT_TRUE(glob_matches(escape(text), text));
  EXPECT_EQ(Set({escape(text)}).first_match(text), 0);
  EXPECT_FALSE(has_wildcards(escape(text)));
  EXPECT_TRUE(capture_names(escape(text)).empty());
}

TEST(Pattern, ANameCapturesOneSegment) {
  EXPECT_EQ(capture("venue:{id}:*", "venue:17:seat:3", "id"), "17");
  EXPECT_EQ(capture("venue:{id}:*", "venue::seat", "id"), std::nullopt);
  EXPECT_EQ(capture("potd:{date}", "potd:today:x", "date"), std::nullopt);
  EXPECT_EQ(capture("v:{{id}}:*", "v:{17}:a", "id"), "17");
  EXPECT_EQ(expand("{b}/{a}", "x:{a}:{b}", "x:1:2"), "2/1");
  EXPECT_EQ(capture_names("{a}{1}{*}\\{b}{c_2}"), (std::vector<std::string_view>{"a", "c_2"}));
}

TEST(Pattern, CapturesAgreeWithTheNaiveMatcher) {
  std::mt19937 random(2);
  for (int round = 0; round < 60000; ++round) {
    const std::string pattern = random_text(random, kPatternPieces, 6);
    const std::string key = random_text(random, kKeyPieces, 9);
    std::vector<std::string_view> captured;
    naive_match(pattern, key, captured);
    const auto expected = captured.empty() ? std::nullopt : std::optional(captured.back());
    ASSERT_EQ(capture(pattern, key, "x"), expected) << pattern << " " << key;
  }
}

TEST(Pattern, ManyWildcardsDoNotTakeExponentialTime) {
  const std::string key(20000, 'a');
  EXPECT_FALSE(glob_matches("*a*a*a*a*a*a*a*a*b", key));
  EXPECT_EQ(capture("*a{x}a*a{y}a*a*a*a*b", key, "x"), std::nullopt);
}

TEST(Set, FindsTheFirstPatternThatMatches) {
  std::mt19937 random(3);
  for (int round = 0; round < 400; ++round) {
    std::vector<std::string> patterns(random() % 6);
    for (std::string& pattern : patterns) pattern = random_text(random, kPatternPieces, 5);
    const Set set(patterns);
    for (int attempt = 0; attempt < 60; ++attempt) {
      const std::string key = random_text(random, kKeyPieces, 6);
      const auto first = std::ranges::find_if(patterns, [&](auto& each) { return naive_match(each, key); });
      ASSERT_EQ(set.first_match(key), first == patterns.end() ? Set::kNoMatch : first - patterns.begin())
          << testing::PrintToString(patterns) << " " << key;
    }
  }
}

TEST(Set, StaysRightWhenItsStatesOutgrowTheirMemory) {
  const std::string pattern = "*a" + std::string(20, '?');
  const Set set({pattern});
  std::mt19937 random(4);
  for (int round = 0; round < 500; ++round) {
    const std::string key = random_text(random, {"a", "b"}, 150);
    ASSERT_EQ(set.first_match(key) == 0, glob_matches(pattern, key)) << key;
  }
}

}  // namespace
}  // namespace respite::pattern
