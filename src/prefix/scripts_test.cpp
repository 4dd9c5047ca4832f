#include "prefix/scripts.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "command/sample_table.h"
#include "prefix/lua_tokens.h"
#include "prefix/script_rules.h"
#include "prefix/script_wrapper.h"

// What the prelude does when it runs is tested against real servers, in proto-tests/test_scripts.py.
namespace respite::prefix {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr std::string_view kSha1OfReturn1 = "e0e1f9fabfc9d4800c877a703b823ac0578ff8db";

class ScriptsTest : public testing::Test {
 protected:
  ScriptsTest() { command::sample::load(table_); }

  std::string wrapped(std::string_view source) { return ScriptWrapper("prod:", table_).wrap(source).text; }

  std::vector<std::string> sent(const std::vector<std::string_view>& args) {
    std::vector<uint32_t> keys;
    command::find_keys(*table_.find(args), args, keys);
    resp::Buffer out;
    scripts_.encode(out, {table_.find(args), args, keys});
    std::vector<std::string> words;
    for (const resp::Value each : resp::Value(out.view())) words.emplace_back(each.text());
    return words;
  }

  std::string upstreams_sha1(std::string_view clients) { return sent({"EVALSHA", clients, "0"})[1]; }

  std::string stripped(std::string_view line, std::string_view frame) {
    resp::Buffer out;
    scripts_.strip_reply(out, *command::sample::Call(table_, line).spec, frame);
    return std::string(out.view());
  }

  bool may_delete(std::string_view source, std::string_view name = "EVAL") {
    const std::string_view args[] = {name, source, "0"};
    return scripts_.may_delete({table_.find(args), args});
  }

  command::Table table_;
  const Prefix prefix_{"prod"};
  Scripts scripts_{prefix_, table_};
};

TEST(OneLine, DropsCommentsAndKeepsMeaning) {
  EXPECT_EQ(on_one_line("local a = 1 .. '-- b' -- c\n--[==[ ]] \n ]==] return a - -1, \"\\\" x\""),
            "local a=1 ..'-- b'return a - -1,\"\\\" x\"");
}

TEST_F(ScriptsTest, ThePreludeAddsNoLineAndFollowsTheShebang) {
  const std::string text = wrapped("#!lua flags=no-writes\nreturn _G\n");
  EXPECT_THAT(text, StartsWith("#!lua flags=no-writes\nlocal redis="));
  EXPECT_THAT(text, EndsWith(";return _G\n"));
  EXPECT_EQ(std::ranges::count(text, '\n'), 2);
}

TEST_F(ScriptsTest, OnlyScriptsThatNeedTheWholeTableCarryIt) {
  const std::string text =
      wrapped("redis.log(1, 'redis') --redis\nredis.pcall('Get', 1) redis.call(\"del\", 1)");
  EXPECT_THAT(text, HasSubstr("{['Get']=2,['del']=1000000,});"));
  EXPECT_LT(text.size(), 2000);
  for (const auto* source :
       {"local c = redis.call", "redis.call(ARGV[1])", "redis.call('GET' .. 'DEL', 1)",
        "redis['call']('GET')", "redis.call('MSET', 1, 2)", "redis.call('FLUSHDB')",
        "redis.call('OBJECT', 'ENCODING', 1)", "redis.call('COMMAND', 'X')", "load(f)"}) {
    EXPECT_THAT(wrapped(source), HasSubstr(" mset=range,2,-1,2 ")) << source;
  }
}

TEST_F(ScriptsTest, RewritesTailCallsInCodeAlone) {
  EXPECT_THAT(
      wrapped("x = 'return redis.call(' .. [[return redis.call(]] return redis.call('TIME')"),
      EndsWith(";x = 'return redis.call(' .. [[return redis.call(]] return nil or redis.call('TIME')"));
}

TEST_F(ScriptsTest, RulesComeFromTheCommandTable) {
  const std::string rules = rules_for_all(table_);
  for (const auto* rule :
       {" mod.add=key ", " lmpop=counted,2,3,1;names_every ", " object=container ", " time= "}) {
    EXPECT_THAT(rules, HasSubstr(rule));
  }
  for (const auto* absent : {"'", "flushdb", "dbsize", "shutdown", "config|", "mod.join"}) {
    EXPECT_THAT(rules, Not(HasSubstr(absent)));
  }
}

TEST_F(ScriptsTest, TranslatesSha1sBothWays) {
  const std::string unknown = upstreams_sha1(kSha1OfReturn1);
  EXPECT_EQ(unknown, std::string(40, 'z'));
  EXPECT_THAT(sent({"EVAL", "return 1", "1", "k", "v"}),
              testing::ElementsAre("EVAL", wrapped("return 1"), "1", "prod:k", "v"));

  const std::string upstreams = upstreams_sha1("E0E1F9FABFC9D4800C877A703B823AC0578FF8DB");
  EXPECT_NE(upstreams, unknown);
  EXPECT_THAT(sent({"SCRIPT", "EXISTS", upstreams, kSha1OfReturn1}),
              testing::ElementsAre("SCRIPT", "EXISTS", unknown, upstreams));
  EXPECT_EQ(stripped("SCRIPT LOAD", resp::bulk_frame(upstreams)), resp::bulk_frame(kSha1OfReturn1));
  EXPECT_EQ(stripped("EVAL", resp::bulk_frame(upstreams)), resp::bulk_frame(upstreams));
  EXPECT_EQ(stripped("EVAL", "-ERR x script: " + upstreams + ", on @user_script:1.\r\n"),
            "-ERR x script: " + std::string(kSha1OfReturn1) + ", on @user_script:1.\r\n");
}

TEST_F(ScriptsTest, ForgetsTheLeastRecentlyUsed) {
  sent({"SCRIPT", "LOAD", "return 1"});
  const std::string kept = upstreams_sha1(kSha1OfReturn1);
  const auto load_others = [&](size_t first) {
    for (size_t n = 1; n < Scripts::kCapacity; ++n) sent({"SCRIPT", "LOAD", std::to_string(first + n)});
  };
  load_others(0);
  EXPECT_EQ(upstreams_sha1(kSha1OfReturn1), kept);
  load_others(Scripts::kCapacity);
  EXPECT_EQ(stripped("SCRIPT LOAD", resp::bulk_frame(kept)), resp::bulk_frame(kSha1OfReturn1));
  sent({"SCRIPT", "LOAD", "one more"});
  EXPECT_NE(upstreams_sha1(kSha1OfReturn1), kept);
  EXPECT_THAT(stripped("SCRIPT LOAD", resp::bulk_frame(kept)), StartsWith("-ERR respite: "));
  EXPECT_EQ(scripts_.size(), Scripts::kCapacity);
}

TEST_F(ScriptsTest, KnowsWhichScriptsMayDelete) {
  EXPECT_TRUE(may_delete("redis.call('unlink', KEYS[1])"));
  EXPECT_TRUE(may_delete("redis.call(ARGV[1], KEYS[1])"));
  EXPECT_FALSE(may_delete("redis.call(ARGV[1], KEYS[1])", "EVAL_RO"));
  EXPECT_FALSE(may_delete("redis.call('MSET', KEYS[1], 'del') -- redis.call('DEL')"));
  EXPECT_FALSE(may_delete(kSha1OfReturn1, "EVALSHA"));
}

}  // namespace
}  // namespace respite::prefix
