#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace respite::resp {

// Finds where a RESP2 or RESP3 reply ends, without decoding it. It resumes where it stopped, so a reply
// that arrives in many pieces is walked once.
class ReplyScanner {
 public:
  enum class Status : uint8_t { kComplete, kIncomplete, kMalformed };

  // `bytes` starts at the reply's first byte. After kIncomplete, call again with more of the same reply.
  Status scan(std::string_view bytes);

  // After kComplete, the reply's size. After kIncomplete, a size that it will at least reach.
  [[nodiscard]] size_t size() const { return size_; }

 private:
  size_t offset_ = 0;
  size_t size_ = 0;
  uint64_t values_left_ = 1;
};

// A view of one complete reply, or of one element in it. Asking for what it does not have gives an empty
// result, so a reply of an unexpected shape is never read out of bounds.
class Value {
 public:
  class Iterator;

  Value() = default;
  explicit Value(std::string_view frame) : frame_(frame) {}

  [[nodiscard]] std::string_view frame() const { return frame_; }
  // The protocol's type byte, or 0 for a value that is not there.
  [[nodiscard]] char type() const { return frame_.empty() ? '\0' : frame_[0]; }

  [[nodiscard]] bool is_null() const {
    return type() == '_' || (frame_.size() == 5 && frame_[1] == '-' && (type() == '$' || type() == '*'));
  }
  [[nodiscard]] bool is_error() const { return type() == '-' || type() == '!'; }
  // An error whose first word is `code`.
  [[nodiscard]] bool is_error(std::string_view code) const;
  [[nodiscard]] bool is_aggregate() const;

  // The bytes of a string, an error or a number. Verbatim text comes without its format.
  [[nodiscard]] std::string_view text() const;
  // An integer, or a string that holds one.
  [[nodiscard]] int64_t integer(int64_t otherwise = 0) const;

  // An aggregate's elements. A map's are its keys and values in turn, as in RESP2.
  [[nodiscard]] size_t size() const;
  [[nodiscard]] Iterator begin() const;
  [[nodiscard]] Iterator end() const;
  [[nodiscard]] std::vector<Value> elements() const;
  // These two walk from the first element.
  [[nodiscard]] Value operator[](size_t index) const;
  [[nodiscard]] Value field(std::string_view name) const;

  // The first line with its ending, such as "*2\r\n".
  [[nodiscard]] std::string_view header() const;

 private:
  std::string_view frame_;
};

class Value::Iterator {
 public:
  explicit Iterator(std::string_view rest);

  Value operator*() const { return Value(rest_.substr(0, current_size_)); }
  Iterator& operator++() { return *this = Iterator(rest_.substr(current_size_)); }
  bool operator==(const Iterator& other) const { return rest_.size() == other.rest_.size(); }

 private:
  std::string_view rest_;
  size_t current_size_ = 0;
};

}  // namespace respite::resp
