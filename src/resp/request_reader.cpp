#include "resp/request_reader.h"

#include <algorithm>
#include <new>
#include <string>
#include <vector>

#include "resp/inline_command.h"

extern "C" {
#include <hiredis/read.h>
}

namespace respite::resp {
namespace {

// hiredis moves its unread bytes after each KiB that it consumes, so it gets few at a time.
constexpr size_t kFeedSize = 4096;
// Longer arguments are stepped over, since hiredis would keep a second copy.
constexpr size_t kLongArgument = 16384;
constexpr size_t kMaxInlineSize = size_t{64} * 1024;
constexpr size_t kMaxHeaderLine = 32;
constexpr size_t kSmallestArgument = sizeof("$0\r\n\r\n") - 1 + sizeof(std::string_view);
constexpr size_t kSpareParsers = 16;
constexpr size_t kArgumentsWorthKeeping = 1024;

}  // namespace

// hiredis parses its own copy of the input. Its callbacks are mapped back onto ours, which stays in place.
// Offsets count from the start of the current request.
class RequestReader::Parser {
 public:
  static std::vector<std::unique_ptr<Parser>>& spares() {
    thread_local std::vector<std::unique_ptr<Parser>> parsers;
    return parsers;
  }

  Parser() { restart(0); }

  Status parse(std::string_view input, const RequestLimits& limits) {
    follow(input);
    if (complete_) return Status::kRequest;
    const Status status = input[0] == '*' ? parse_array(limits) : parse_inline();
    if (status == Status::kMalformed || status == Status::kTooLarge) return status;
    if (exceeds(limits, 0)) return Status::kTooLarge;
    complete_ = status == Status::kRequest;
    return status;
  }

  [[nodiscard]] Args args() const { return is_inline_ ? inline_words_.args() : words_; }
  [[nodiscard]] size_t size() const { return parsed_; }
  [[nodiscard]] std::string_view error() const { return error_; }
  [[nodiscard]] bool is_reusable() const { return fed_ == 0 && parsed_ == 0 && error_.empty(); }

  void next() {
    fed_ -= parsed_;
    parsed_ = expected_ = longest_ = 0;
    complete_ = is_inline_ = false;
    words_.clear();
    if (words_.capacity() > kArgumentsWorthKeeping) words_.shrink_to_fit();
  }

 private:
  // The input moves when it grows.
  void follow(std::string_view input) {
    if (input.data() != input_.data()) {
      for (std::string_view& word : words_) {
        const auto offset =
            reinterpret_cast<uintptr_t>(word.data()) - reinterpret_cast<uintptr_t>(input_.data());
        word = {input.data() + offset, word.size()};
      }
    }
    input_ = input;
  }

  [[nodiscard]] bool exceeds(const RequestLimits& limits, size_t coming) const {
    const size_t unread = expected_ - words_.size();
    return expected_ > limits.arguments || std::max(longest_, coming) > limits.argument_bytes ||
           parsed_ + coming + words_.size() * sizeof(std::string_view) + unread * kSmallestArgument >
               limits.bytes;
  }

  Status fail(std::string cause) {
    error_ = std::move(cause);
    return Status::kMalformed;
  }

  Status parse_inline() {
    const size_t end = input_.substr(0, kMaxInlineSize).find('\n');
    if (end == std::string_view::npos) {
      return input_.size() < kMaxInlineSize ? Status::kIncomplete : fail("too big inline request");
    }
    std::optional<OwnedArgs> words = split_inline(input_.substr(0, end));
    if (!words) return fail("unbalanced quotes in request");
    inline_words_ = std::move(*words);
    is_inline_ = true;
    if (fed_ > 0) restart(0);
    parsed_ = fed_ = end + 1;
    return Status::kRequest;
  }

  Status parse_array(const RequestLimits& limits) {
    for (;;) {
      void* done = nullptr;
      if (redisReaderGetReply(reader_.get(), &done) != REDIS_OK) return explain();
      if (done != nullptr) return words_.size() == expected_ ? Status::kRequest : explain();

      // hiredis has no limits, so the header that it is waiting behind is checked here.
      const std::string_view rest = input_.substr(parsed_);
      const size_t line_end = rest.substr(0, kMaxHeaderLine).find("\r\n");
      const bool has_line = line_end != std::string_view::npos;
      if (!has_line && rest.size() >= kMaxHeaderLine) return explain();
      if (expected_ > 0 && !rest.empty() && rest[0] != '$') return explain();
      if (expected_ > 0 && has_line) {
        const int64_t length = to_integer(rest.substr(1, line_end - 1)).value_or(-1);
        if (length < 0) return explain();
        const auto size = static_cast<size_t>(length);
        if (exceeds(limits, size)) return Status::kTooLarge;
        if (size >= kLongArgument) {
          if (rest.size() < line_end + 2 + size + 2) return Status::kIncomplete;
          if (!add_word(parsed_ + line_end + 2, size)) return explain();
          restart(expected_ - words_.size());
          if (words_.size() == expected_) return Status::kRequest;
          continue;
        }
      }

      if (fed_ == input_.size()) return Status::kIncomplete;
      const std::string_view piece = input_.substr(fed_, kFeedSize);
      redisReaderFeed(reader_.get(), piece.data(), piece.size());
      fed_ += piece.size();
    }
  }

  Status explain() {
    if (!error_.empty()) return Status::kMalformed;
    if (expected_ == 0) return fail("invalid multibulk length");
    const char type = input_[parsed_];
    if (type == '$') return fail("invalid bulk length");
    return fail(std::string("expected '$', got '") + type + "'");
  }

  // Makes hiredis forget what it was fed, and go on after `parsed_` with that many arguments to come.
  void restart(size_t arguments) {
    static redisReplyObjectFunctions callbacks = [] {
      redisReplyObjectFunctions functions{};
      functions.createString = &on_string;
      functions.createArray = [](const redisReadTask* task, auto count) { return on_array(task, count); };
      functions.createNil = [](const redisReadTask* task) { return on_array(task, 0); };
      functions.createInteger = [](const redisReadTask*, long long) -> void* { return nullptr; };
      return functions;
    }();
    reader_.reset(redisReaderCreateWithFunctions(&callbacks));
    if (!reader_) throw std::bad_alloc();
    reader_->privdata = this;
    reader_->maxbuf = 0;
    fed_ = parsed_;
    if (arguments == 0) return;
    const std::string header = "*" + std::to_string(arguments) + "\r\n";
    redisReaderFeed(reader_.get(), header.data(), header.size());
  }

  [[nodiscard]] size_t offset_of(const char* copy) const {
    return fed_ - static_cast<size_t>(reader_->buf + reader_->len - copy);
  }

  bool add_word(size_t offset, size_t size) {
    const char* word = input_.data() + offset;
    if (word[size] != '\r' || word[size + 1] != '\n') {
      error_ = "invalid CRLF in request";
      return false;
    }
    words_.emplace_back(word, size);
    longest_ = std::max(longest_, size);
    parsed_ = offset + size + 2;
    return true;
  }

  // The callbacks refuse anything but a flat array of bulk strings, by returning null.
  static void* on_array(const redisReadTask* task, size_t count) {
    auto* self = static_cast<Parser*>(task->privdata);
    if (task->parent != nullptr) return nullptr;
    if (self->expected_ == 0) {
      self->expected_ = count;
      self->parsed_ = self->offset_of(self->reader_->buf + self->reader_->pos);
    }
    return self;
  }

  static void* on_string(const redisReadTask* task, char* word, size_t size) {
    auto* self = static_cast<Parser*>(task->privdata);
    // hiredis 1.x has more types than callbacks here, so the position proves that none was skipped.
    const bool in_place = self->input_[self->parsed_] == '$' && task->type == REDIS_REPLY_STRING;
    return in_place && self->add_word(self->offset_of(word), size) ? self : nullptr;
  }

  std::unique_ptr<redisReader, decltype(&redisReaderFree)> reader_{nullptr, &redisReaderFree};
  std::string_view input_;
  size_t fed_ = 0;
  size_t parsed_ = 0;
  size_t expected_ = 0;
  size_t longest_ = 0;
  bool complete_ = false;
  bool is_inline_ = false;
  std::vector<std::string_view> words_;
  OwnedArgs inline_words_;
  std::string error_;
};

RequestReader::RequestReader() = default;
RequestReader::~RequestReader() = default;

RequestReader::Status RequestReader::peek(const RequestLimits& limits) {
  for (; !input_.empty(); pop()) {
    if (!parser_ && Parser::spares().empty()) {
      parser_ = std::make_unique<Parser>();
    } else if (!parser_) {
      parser_ = std::move(Parser::spares().back());
      Parser::spares().pop_back();
    }
    if (const Status status = parser_->parse(input_.view(), limits); status != Status::kRequest)
      return status;
    args_ = parser_->args();
    request_size_ = parser_->size();
    // Redis gives no reply to an empty request.
    if (!args_.empty()) return Status::kRequest;
  }
  return Status::kIncomplete;
}

void RequestReader::pop() {
  input_.consume(std::exchange(request_size_, 0));
  parser_->next();
}

std::string_view RequestReader::error() const { return parser_->error(); }

void RequestReader::reset() {
  input_.release();
  parser_.reset();
  request_size_ = 0;
}

void RequestReader::trim() {
  input_.trim();
  if (!input_.empty() || !parser_) return;
  if (parser_->is_reusable() && Parser::spares().size() < kSpareParsers) {
    Parser::spares().push_back(std::move(parser_));
  }
  parser_.reset();
}

}  // namespace respite::resp
