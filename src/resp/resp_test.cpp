#include <gmock/gmock.h>

#include <random>

#include "resp/reply.h"
#include "resp/request_reader.h"
#include "resp/writer.h"

namespace respite::resp {
namespace {

using namespace std::string_literals;
using Status = RequestReader::Status;
using Words = std::vector<std::string>;

struct Outcome {
  std::vector<Words> requests;
  Status status = Status::kIncomplete;
  std::string error;
};

Outcome read_in_pieces(std::string_view bytes, size_t piece, RequestLimits limits = {1 << 20}) {
  Outcome outcome;
  RequestReader reader;
  for (size_t at = 0; at < bytes.size() && outcome.status == Status::kIncomplete; at += piece) {
    reader.input().append(bytes.substr(at, piece));
    while ((outcome.status = reader.peek(limits)) == Status::kRequest) {
      outcome.requests.emplace_back(reader.args().begin(), reader.args().end());
      reader.pop();
    }
    if (outcome.status == Status::kMalformed) outcome.error = reader.error();
    reader.trim();
  }
  return outcome;
}

std::string encoded(const Words& words) {
  Buffer out;
  write_command(out, std::vector<std::string_view>(words.begin(), words.end()));
  return std::string(out.view());
}

TEST(RequestReader, ReadsAMixSplitAtEveryByte) {
  const std::string bytes =
      encoded({"SET", "a\r\n\0"s, ""}) + "*0\r\n\r\nGET \"a b\"\r\n*-1\r\nPING\n" + encoded({"GET", "k"});
  const std::vector<Words> expected = {{"SET", "a\r\n\0"s, ""}, {"GET", "a b"}, {"PING"}, {"GET", "k"}};
  for (size_t piece = 1; piece <= bytes.size(); ++piece) {
    EXPECT_EQ(read_in_pieces(bytes, piece).requests, expected) << piece;
  }
}

TEST(RequestReader, ReturnsWhatWasEncodedWhateverTheSizes) {
  std::mt19937 random(1);
  const std::array<size_t, 9> sizes = {0, 1, 9, 100, 4090, 16383, 16384, 16385, 70000};
  for (int round = 0; round < 60; ++round) {
    std::vector<Words> requests(1 + random() % 5);
    std::string bytes;
    for (Words& words : requests) {
      words.resize(1 + random() % 4);
      for (std::string& word : words) word.assign(sizes[random() % sizes.size()], "$*\r\nx"[random() % 5]);
      bytes += encoded(words);
    }
    EXPECT_TRUE(read_in_pieces(bytes, 1 + random() % (round % 2 == 0 ? 50 : 99999)).requests == requests);
  }
  EXPECT_EQ(Buffer::bytes_in_use(), 0);
}

TEST(RequestReader, KeepsAnUnpoppedRequestWhileTheInputGrows) {
  RequestReader reader;
  reader.input().append(encoded({"GET", "k"}));
  ASSERT_EQ(reader.peek({1000}), Status::kRequest);
  reader.input().append(std::string(100000, '\n'));
  ASSERT_EQ(reader.peek({1000}), Status::kRequest);
  EXPECT_THAT(reader.args(), testing::ElementsAre("GET", "k"));
  EXPECT_EQ(reader.buffered() - reader.request_size(), 100000);
}

TEST(RequestReader, NamesWhatIsMalformed) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"*x\r\n", "invalid multibulk length"},
      {"*" + std::string(40, '1'), "invalid multibulk length"},
      {"*1\r\n$x\r\n", "invalid bulk length"},
      {"*1\r\n$-1\r\n", "invalid bulk length"},
      {"*1\r\n:1\r\n", "expected '$', got ':'"},
      {"*1\r\n+PING\r\n", "expected '$', got '+'"},
      {"*1\r\n*1\r\n$1\r\na\r\n", "expected '$', got '*'"},
      {"*1\r\n$1\r\nabc", "invalid CRLF in request"},
      {"GET \"a\r\n", "unbalanced quotes in request"},
      {std::string(65536, 'a'), "too big inline request"},
  };
  for (const auto& [bytes, error] : cases) {
    for (size_t piece : {size_t{1}, bytes.size()}) EXPECT_EQ(read_in_pieces(bytes, piece).error, error);
  }
}

TEST(RequestReader, RefusesFromTheHeaderAlone) {
  EXPECT_EQ(read_in_pieces("*1\r\n$2000000\r\n", 1).status, Status::kTooLarge);
  EXPECT_EQ(read_in_pieces("*2000000000\r\n", 1).status, Status::kTooLarge);
  EXPECT_EQ(read_in_pieces("*3\r\n", 1, {1000, 2}).status, Status::kTooLarge);
  EXPECT_EQ(read_in_pieces(encoded({"abc"}), 99, {1000, 2, 2}).status, Status::kTooLarge);
  EXPECT_EQ(read_in_pieces("*1\r\n$1000000\r\n", 1).status, Status::kIncomplete);
}

TEST(ReplyScanner, FindsTheEndOfEveryTypeAtEverySplit) {
  for (const std::string frame :
       {"+OK\r\n", "-ERR x\r\n", ":-3\r\n", "$-1\r\n", "*-1\r\n", "_\r\n", "$4\r\n\r\n\r\n\r\n", ",1.5\r\n",
        "#t\r\n", "(123\r\n", "=5\r\ntxt:a\r\n", "!1\r\ne\r\n", "*0\r\n",
        "%1\r\n+a\r\n~2\r\n:1\r\n*1\r\n_\r\n", ">2\r\n+a\r\n$0\r\n\r\n", "|1\r\n+a\r\n+b\r\n:1\r\n"}) {
    ReplyScanner scanner;
    for (size_t size = 0; size < frame.size(); ++size) {
      ASSERT_EQ(scanner.scan(frame.substr(0, size)), ReplyScanner::Status::kIncomplete) << frame;
      EXPECT_LE(scanner.size(), frame.size());
    }
    ASSERT_EQ(scanner.scan(frame + "+next\r\n"), ReplyScanner::Status::kComplete) << frame;
    EXPECT_EQ(scanner.size(), frame.size());
  }
}

TEST(ReplyScanner, RefusesWhatIsNotAReply) {
  for (const char* bytes : {"HTTP/1.1", "$x\r\n", "$-2\r\n", "*9999999999999\r\n", "+a\n"}) {
    EXPECT_EQ(ReplyScanner().scan(bytes), ReplyScanner::Status::kMalformed) << bytes;
  }
}

TEST(Value, ReadsElementsAndNeverPastThem) {
  const Value map("%2\r\n$1\r\na\r\n*2\r\n:7\r\n=5\r\ntxt:x\r\n+b\r\n-BUSY now\r\n");
  EXPECT_EQ(map.size(), 4);
  EXPECT_EQ(map.field("a")[0].integer(), 7);
  EXPECT_EQ(map.field("a")[1].text(), "x");
  EXPECT_TRUE(map.field("b").is_error("BUSY"));
  EXPECT_EQ(map.field("c")[3].field("d").type(), '\0');
  EXPECT_FALSE(Value("$0\r\n\r\n").is_null());
}

TEST(Words, CompareAndCountAsRedisDoes) {
  EXPECT_TRUE(is_word("StOrE\0x"s, "store"));
  EXPECT_FALSE(is_word("stores", "store"));
  EXPECT_EQ(to_integer("-12"), -12);
  for (const char* text : {"", "01", "+1", "-0", " 1", "1 ", "9223372036854775808"}) {
    EXPECT_EQ(to_integer(text), std::nullopt) << text;
  }
}

TEST(Writer, KeepsAnErrorOnOneLine) { EXPECT_EQ(error_frame("ERR a\r\n+OK"), "-ERR a  +OK\r\n"); }

TEST(Buffer, BehavesAsAQueueAndGivesEverythingBack) {
  std::mt19937 random(2);
  Buffer buffer;
  std::string model;
  for (int step = 0; step < 3000; ++step) {
    const std::string piece(random() % 3000, static_cast<char>(step));
    buffer.append(piece);
    model += piece;
    const size_t taken = random() % (model.size() + 1);
    buffer.consume(taken);
    model.erase(0, taken);
    if (step % 7 == 0) buffer.trim();
    if (step % 100 == 0) Buffer::shrink_pool();
    ASSERT_TRUE(buffer.view() == model);
    ASSERT_EQ(Buffer::bytes_in_use(), buffer.capacity());
  }
}

}  // namespace
}  // namespace respite::resp
