#include "prefix/prefix.h"

#include <gmock/gmock.h>

#include <random>

#include "command/sample_table.h"
#include "prefix/channels.h"

namespace respite::prefix {
namespace {

using namespace std::literals;
using command::sample::Call;
using command::sample::list;
using command::sample::number;
using command::sample::word;

std::string strings(std::initializer_list<std::string_view> words) {
  resp::Buffer out;
  resp::write_command(out, words);
  return std::string(out.view());
}

class PrefixTest : public testing::Test {
 protected:
  PrefixTest() { command::sample::load(table_); }

  std::string sent(std::string_view line, resp::Args extra = {}) {
    resp::Buffer out;
    prefix_.encode(out, Call(table_, line).request(), extra);
    std::string words;
    for (const resp::Value each : resp::Value(out.view())) words.append(each.text()).append(" ");
    return words.substr(0, words.size() - 1);
  }

  std::string stripped(std::string_view line, std::string_view frame) {
    const command::Spec& spec = *Call(table_, line).spec;
    if (!Prefix::needs_strip(spec, frame)) return std::string(frame);
    resp::Buffer out;
    prefix_.strip_reply(out, spec, frame);
    return std::string(out.view());
  }

  // Empty if it is dropped.
  std::string pushed(std::string_view frame) {
    resp::Buffer out;
    out.append("earlier");
    const bool kept = prefix_.strip_push(out, frame);
    EXPECT_EQ(kept, out.view() != "earlier");
    return std::string(out.view().substr("earlier"sv.size()));
  }

  command::Table table_;
  const Prefix prefix_{"prod"};
};

TEST_F(PrefixTest, AlwaysAddsThePrefixToKeysAlone) {
  const std::string_view keep[] = {"KEEPTTL"};
  EXPECT_EQ(sent("SET prod:k prod:v", keep), "SET prod:prod:k prod:v KEEPTTL");
  EXPECT_EQ(sent("MSET  1 a\r\n 2"), "MSET prod: 1 prod:a\r\n 2");
  EXPECT_EQ(sent("ECHO k"), "ECHO k");
  const std::string key(100'000, 'k');
  EXPECT_EQ(sent("GET " + key), "GET prod:" + key);
}

TEST_F(PrefixTest, ConfinesPatterns) {
  EXPECT_EQ(sent("KEYS *"), "KEYS prod:*");
  EXPECT_EQ(sent("SCAN 0 TYPE match"), "SCAN 0 MATCH prod:* TYPE match");
  EXPECT_EQ(sent("SCAN 0 match a MATCH"), "SCAN 0 MATCH prod:* match prod:a MATCH");
  EXPECT_EQ(sent("SORT l BY w* STORE d GET # GET ##"),
            "SORT prod:l BY prod:w* STORE prod:d GET # GET prod:##");
  EXPECT_EQ(sent("PUBSUB CHANNELS"), "PUBSUB CHANNELS prod:*");
  EXPECT_EQ(sent("CLIENT TRACKING ON BCAST"), "CLIENT TRACKING ON PREFIX prod: BCAST");
  EXPECT_EQ(sent("CLIENT TRACKING ON PREFIX bcast"), "CLIENT TRACKING ON PREFIX prod:bcast");
  EXPECT_EQ(sent("CLIENT TRACKING ON"), "CLIENT TRACKING ON");
}

TEST_F(PrefixTest, ListensOnRedisOwnChannelsButNeverPublishesThere) {
  EXPECT_EQ(sent("SUBSCRIBE a __keyspace@0__:k __keyevent@0__:del __redis__:invalidate __keys"),
            "SUBSCRIBE prod:a __keyspace@0__:prod:k __keyevent@0__:del __redis__:invalidate prod:__keys");
  EXPECT_EQ(sent("PSUBSCRIBE * __keyspace@*__:k* __key*__:k __keys_*"),
            "PSUBSCRIBE prod:* __keyspace@*__:prod:k* __key*__:*k prod:__keys_*");
  EXPECT_EQ(sent("PUBLISH __keyevent@0__:del k"), "PUBLISH prod:__keyevent@0__:del k");
  EXPECT_EQ(sent("SSUBSCRIBE __keyevent@0__:del"), "SSUBSCRIBE prod:__keyevent@0__:del");
}

TEST_F(PrefixTest, RefusesItsOwnKeys) {
  for (const auto* line : {"DEL a __respite__x", "SORT l GET __respite__*", "EVAL s 1 __respite__"}) {
    EXPECT_THAT(std::string(Prefix::refusal(Call(table_, line).request())),
                testing::StartsWith("-ERR respite: "));
  }
  EXPECT_EQ(Prefix::refusal(Call(table_, "SET x__respite__ __respite__").request()), "");
}

TEST_F(PrefixTest, StripsNamesAndNotValues) {
  EXPECT_EQ(stripped("BLPOP", strings({"prod:prod:q", "prod:v"})), strings({"prod:q", "prod:v"}));
  EXPECT_EQ(stripped("BLPOP", "*-1\r\n"), "*-1\r\n");
  EXPECT_EQ(stripped("GET", word("prod:v")), word("prod:v"));
  const std::string entries = strings({"prod:1"});
  EXPECT_EQ(stripped("XREAD", list({list({word("prod:s"), entries})})), list({list({word("s"), entries})}));
  EXPECT_EQ(stripped("XREAD", "%1\r\n" + word("prod:s") + entries), "%1\r\n" + word("s") + entries);
  EXPECT_EQ(stripped("PUBSUB NUMSUB", list({word("prod:c"), number(1)})), list({word("c"), number(1)}));
  EXPECT_EQ(stripped("CLIENT TRACKINGINFO", list({word("flags"), entries, word("prefixes"), entries})),
            list({word("flags"), entries, word("prefixes"), strings({"1"})}));
}

TEST_F(PrefixTest, ListsHideForeignAndOwnKeys) {
  const std::string page = strings({"prod:a", "staging:b", "prod:__respite__x", "prod:"});
  EXPECT_EQ(stripped("SCAN", list({word("17"), page})), list({word("17"), strings({"a", ""})}));
}

TEST_F(PrefixTest, StripsErrorsOnlyWhereRedisQuotesAName) {
  EXPECT_EQ(stripped("XPENDING", "-NOGROUP No such key 'prod:x' or consumer group 'prod:g'\r\n"),
            "-NOGROUP No such key 'x' or consumer group 'prod:g'\r\n");
  EXPECT_EQ(stripped("XPENDING", "-NOGROUP No such consumer group 'prod:g' for key name 'prod:x'\r\n"),
            "-NOGROUP No such consumer group 'prod:g' for key name 'x'\r\n");
  EXPECT_EQ(stripped("CLIENT TRACKING", "-ERR Prefix 'prod:a' overlaps with an existing prefix 'prod:'.\r\n"),
            "-ERR Prefix 'a' overlaps with an existing prefix ''.\r\n");
  EXPECT_EQ(stripped("GET", "-ERR key 'prod:x'\r\n"), "-ERR key 'prod:x'\r\n");
}

TEST_F(PrefixTest, TranslatesPushes) {
  EXPECT_EQ(pushed(strings({"message", "prod:c", "prod:m"})), strings({"message", "c", "prod:m"}));
  EXPECT_EQ(pushed(strings({"message", "__keyevent@0__:set", "prod:k"})),
            strings({"message", "__keyevent@0__:set", "k"}));
  EXPECT_EQ(pushed(strings({"pmessage", "__key*__:*k", "__keyspace@0__:prod:k", "set"})),
            strings({"pmessage", "__key*__:k", "__keyspace@0__:k", "set"}));
  EXPECT_EQ(pushed(list({word("psubscribe"), word("prod:*"), number(1)})),
            list({word("psubscribe"), word("*"), number(1)}));
  const std::string invalidate = ">2\r\n" + word("invalidate");
  EXPECT_EQ(pushed(invalidate + strings({"other", "prod:k"})), invalidate + strings({"k"}));
  for (const std::string& same : {invalidate + "_\r\n", list({word("unsubscribe"), "$-1\r\n", number(0)}),
                                  strings({"pong", "prod:x"})}) {
    EXPECT_EQ(pushed(same), same);
  }
}

TEST_F(PrefixTest, DropsPushesAboutOthers) {
  for (const std::string& frame : {
           strings({"message", "__keyevent@0__:set", "staging:k"}),
           strings({"message", "__keyevent@0__:set", "prod:__respite__x"}),
           strings({"message", "__redis__:invalidate", "published by someone"}),
           strings({"pmessage", "__key*", "__keyspace@0__:staging__:prod:k", "set"}),
           strings({"pmessage", "__key*", "__keys", "prod:k"}),
           strings({"pmessage", "__key*__:*k", "__keyspace@0__:prod:not-k", "set"}),
           list({word("invalidate"), strings({"staging:k"})}),
       }) {
    EXPECT_EQ(pushed(frame), "") << frame;
  }
}

TEST(Channels, EveryNameComesBackAsItWas) {
  const std::string_view parts[] = {
      "__key", "space@", "event@", "__:", "_", ":", "*", "[", "0", "prod:", "__redis__:invalidate"};
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string name;
    while (random() % 5 != 0) name += parts[random() % std::size(parts)];
    for (const std::string_view prefix : {"prod:", "__key:", "__redis__:", "__:"}) {
      for (const Listen kind : {Listen::kChannel, Listen::kPattern}) {
        ASSERT_EQ(bare_channel(prefix, stored_channel(prefix, name, kind), kind), name) << prefix;
      }
    }
  }
}

}  // namespace
}  // namespace respite::prefix
