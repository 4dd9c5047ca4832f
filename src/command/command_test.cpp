#include <gmock/gmock.h>

#include <set>

#include "command/facts.h"
#include "command/sample_table.h"

namespace respite::command {
namespace {

using namespace std::literals;
using sample::Call;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class TableTest : public testing::Test {
 protected:
  explicit TableTest(const std::vector<std::string>& allow = {}) : table_(allow) { sample::load(table_); }

  const Spec* find(std::string_view line) { return Call(table_, line).spec; }

  static std::string words_at(const Call& call, const std::vector<uint32_t>& positions) {
    std::string words;
    for (const uint32_t at : positions) words.append(words.empty() ? "" : " ").append(call.args[at]);
    return words;
  }

  std::string keys(std::string_view line) {
    const Call call(table_, line);
    return call.is_valid() ? words_at(call, call.keys) : "(invalid)";
  }

  std::string written(std::string_view line) {
    const Call call(table_, line);
    std::vector<uint32_t> positions;
    find_written_keys(*call.spec, call.args, positions);
    return words_at(call, positions);
  }

  std::optional<std::chrono::milliseconds> timeout(std::string_view line) {
    const Call call(table_, line);
    return blocks(*call.spec, call.args);
  }

  Table table_;
};

TEST(Facts, NameEachCommandOnce) {
  std::set<std::string_view> names;
  for (const Fact& fact : facts()) EXPECT_TRUE(names.insert(fact.name).second) << fact.name;
}

TEST(UnloadedTable, KnowsACachesCommandsAndBlamesTheUpstreamForOthers) {
  const std::vector<std::string> allow = {"FCALL"};
  const Table table(allow);
  EXPECT_THAT(Call(table, "MSET a 1 b 2").keys, testing::ElementsAre(1, 3));
  EXPECT_EQ(Call(table, "client setname x").spec->id, Id::kClientSetName);
  const Call call(table, "FCALL f 1 k");
  EXPECT_EQ(call.spec, nullptr);
  EXPECT_THAT(table.unknown_error(call.args),
              AllOf(StartsWith("-ERR respite: upstream"), HasSubstr("not sent")));
}

TEST_F(TableTest, FindsNamesInAnyCaseButNotThroughANul) {
  EXPECT_EQ(find("gEt k")->name, "get");
  EXPECT_EQ(find("mod.add k v")->name, "mod.add");
  EXPECT_EQ(find("Object ENCODING k")->name, "object|encoding");
  EXPECT_EQ(find("COMMAND")->handling, Handling::kForward);
  for (const auto line :
       {"GET\0 k"sv, "CONFIG GET\0 x"sv, "config|get x"sv, ""sv, "GE"sv, "COMMAND nosuch"sv}) {
    EXPECT_EQ(find(line), nullptr) << line;
  }
}

TEST_F(TableTest, RefusesWhatItCannotConfine) {
  for (const auto* line :
       {"SHUTDOWN", "CONFIG SET a b", "FCALL f 0", "CLUSTERSCAN 0", "MOD.MERGE a b", "MOD.VAGUE a"}) {
    EXPECT_EQ(find(line)->handling, Handling::kRefused) << line;
  }
  for (const auto* line : {"TIME", "OBJECT HELP", "MOD.ADD k v", "MOD.JOIN FROM a 1", "SORT l"}) {
    EXPECT_EQ(find(line)->handling, Handling::kForward) << line;
  }
  EXPECT_EQ(find("MOD.WAIT k")->handling, Handling::kBlocking);
}

TEST_F(TableTest, ErrorsAreSingleShortFrames) {
  EXPECT_EQ(arity_error(*find("OBJECT")), "-ERR wrong number of arguments for 'object' command\r\n");
  EXPECT_THAT(refusal_error(*find("config set")),
              AllOf(StartsWith("-ERR respite: CONFIG SET "), HasSubstr("allow")));
  EXPECT_THAT(table_.unknown_error(Call(table_, "CLIENT A\r\nB").args),
              HasSubstr("unknown subcommand 'A  B'"));
  const std::string name(10'000, 'x');
  EXPECT_LT(table_.unknown_error(Call(table_, name).args).size(), 200);
}

TEST_F(TableTest, FollowsTheUpstreamAndKeepsItsSpecsInPlace) {
  const Spec* incr = find("INCR k");
  const size_t size = table_.size();
  EXPECT_TRUE(table_.load(resp::Value(sample::list({sample::row("time", 1)}))));
  EXPECT_EQ(find("INCR k"), nullptr);
  EXPECT_EQ(incr->name, "incr");
  sample::load(table_);
  EXPECT_FALSE(table_.load(resp::Value("-NOPERM no\r\n")));
  EXPECT_EQ(find("INCR k"), incr);
  EXPECT_EQ(table_.size(), size);
}

TEST_F(TableTest, FindsKeysByTheirSpecs) {
  EXPECT_EQ(keys("RPUSH k a b"), "k");
  EXPECT_EQ(keys("BITOP OR d a b"), "d a b");
  EXPECT_EQ(keys("BLPOP a b 0"), "a b");
  EXPECT_EQ(keys("ZUNIONSTORE d 2 a b WEIGHTS 1 2"), "d a b");
  EXPECT_EQ(keys("MSETEX 2 a 1 b 2 EX 5"), "a b");
  EXPECT_EQ(keys("EVAL s 0 a"), "");
  EXPECT_EQ(keys("OBJECT ENCODING k"), "k");
  EXPECT_EQ(keys("MOD.JOIN x from a b 1 2"), "a b");
  EXPECT_EQ(keys("MOD.LAST KEYS x KEYS a"), "a");
}

TEST_F(TableTest, AfterAMalformedCountEverythingIsAKey) {
  for (const std::string count : {"01", "+1", "-1", "x", "", "9", "9223372036854775807"}) {
    EXPECT_EQ(keys("LMPOP " + count + " a LEFT"), "a LEFT") << count;
  }
}

TEST_F(TableTest, ParsesMisleadingCommandsByHand) {
  EXPECT_EQ(keys("SORT l GET store LIMIT 0 1 STORE a STORE\0x b"sv), "l a b");
  EXPECT_EQ(keys("SORT l STORE"), "l");
  EXPECT_EQ(keys("GEORADIUS g 1 2 3 km STORE store STOREDIST b"), "g store b");
  EXPECT_EQ(keys("XREADGROUP COUNT 1 GROUP g streams STREAMS s >"), "s");
  EXPECT_EQ(keys("XREAD STREAMS streams s 0 0"), "streams s");
}

TEST_F(TableTest, TellsWrittenKeysFromReadOnes) {
  EXPECT_EQ(written("COPY a b"), "b");
  EXPECT_EQ(written("SORT l STORE d"), "d");
  EXPECT_EQ(written("EVAL s 1 a"), "a");
  EXPECT_EQ(written("EVAL_RO s 1 a") + written("GET a") + written("SORT l"), "");
}

TEST_F(TableTest, ReadsHowLongACallBlocks) {
  EXPECT_EQ(timeout("BLPOP q 1.5"), 1500ms);
  EXPECT_EQ(timeout("BLMPOP 0.0001 1 q LEFT"), 1ms);
  EXPECT_EQ(timeout("WAIT 1 20"), 20ms);
  EXPECT_EQ(timeout("XREAD BLOCK 7 STREAMS s $"), 7ms);
  EXPECT_EQ(timeout("XREADGROUP GROUP block 1 STREAMS block >"), std::nullopt);
  EXPECT_EQ(timeout("GET k"), std::nullopt);
  for (const std::string text : {"0", "-1", "nan", "inf", "1e300", "0x10", ""}) {
    EXPECT_EQ(timeout("BLPOP q " + text), 0ms) << text;
  }
}

class AllowTest : public TableTest {
 protected:
  AllowTest() : TableTest({" Config  SET ", "FCALL", "CLIENT", "MONITOR", "SYNC", "RENAMED", "INCR k"}) {}
};

TEST_F(AllowTest, ForwardsExactlyWhatIsListed) {
  for (const auto* line : {"CONFIG SET a b", "CLIENT KILL x", "RENAMED x", "INCR other"}) {
    EXPECT_EQ(find(line)->handling, Handling::kForward) << line;
  }
  EXPECT_EQ(find("CONFIG REWRITE")->handling, Handling::kRefused);
  EXPECT_EQ(find("CLIENT ID")->handling, Handling::kConnection);
  EXPECT_EQ(keys("FCALL f 1 k v"), "k");
  EXPECT_EQ(keys("INCR k"), "k");
}

TEST_F(AllowTest, NeverGivesASharedConnectionAway) {
  for (const auto* line : {"MONITOR", "SYNC", "client reply"}) {
    EXPECT_EQ(find(line)->handling, Handling::kRefused) << line;
    EXPECT_FALSE(can_be_allowed(line));
  }
  EXPECT_TRUE(can_be_allowed("CONFIG SET"));
}

}  // namespace
}  // namespace respite::command
