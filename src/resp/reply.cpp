#include "resp/reply.h"

#include <cstring>

#include "resp/words.h"

namespace respite::resp {
namespace {

using Scan = ReplyScanner::Status;

// Enough for any length that Redis can send, and few enough that sums cannot overflow.
constexpr ptrdiff_t kMaxLengthDigits = 12;

// Reads "123\r\n" or "-1\r\n", and moves `at` past it.
inline Scan read_length(const char*& at, const char* end, int64_t& length) {
  const bool null = at != end && *at == '-';
  const char* first = at + (null ? 1 : 0);
  length = 0;
  for (at = first; at != end && *at >= '0' && *at <= '9'; ++at) {
    if (at - first == kMaxLengthDigits) return Scan::kMalformed;
    length = length * 10 + (*at - '0');
  }
  if (end - at < 2) return Scan::kIncomplete;
  if (at == first || at[0] != '\r' || at[1] != '\n' || (null && length != 1)) return Scan::kMalformed;
  at += 2;
  if (null) length = -1;
  return Scan::kComplete;
}

}  // namespace

ReplyScanner::Status ReplyScanner::scan(std::string_view bytes) {
  const char* const end = bytes.data() + bytes.size();
  size_ = bytes.size() + 1;
  for (; values_left_ > 0; --values_left_) {
    if (offset_ >= bytes.size()) return Status::kIncomplete;
    const char* at = bytes.data() + offset_;
    const char type = *at++;
    int64_t length = 0;
    switch (type) {
      case '$':
      case '=':
      case '!':
        if (const Status status = read_length(at, end, length); status != Status::kComplete) return status;
        if (length < 0) break;
        if (end - at < length + 2) {
          size_ = static_cast<size_t>(at - bytes.data() + length + 2);
          return Status::kIncomplete;
        }
        at += length + 2;
        break;
      case '*':
      case '~':
      case '>':
      case '%':
      case '|':
        if (const Status status = read_length(at, end, length); status != Status::kComplete) return status;
        if (length > 0)
          values_left_ += static_cast<uint64_t>(type == '%' || type == '|' ? 2 * length : length);
        // An attribute belongs to the value that follows it.
        if (type == '|') ++values_left_;
        break;
      case '+':
      case '-':
      case ':':
      case '_':
      case ',':
      case '#':
      case '(':
        at = static_cast<const char*>(std::memchr(at, '\n', static_cast<size_t>(end - at)));
        if (at == nullptr) return Status::kIncomplete;
        if (at[-1] != '\r') return Status::kMalformed;
        ++at;
        break;
      default:
        return Status::kMalformed;
    }
    offset_ = static_cast<size_t>(at - bytes.data());
  }
  size_ = offset_;
  offset_ = 0;
  values_left_ = 1;
  return Status::kComplete;
}

std::string_view Value::header() const { return frame_.substr(0, frame_.find('\n') + 1); }

bool Value::is_error(std::string_view code) const {
  return is_error() && text().substr(0, text().find(' ')) == code;
}

bool Value::is_aggregate() const {
  return (type() == '*' || type() == '%' || type() == '~' || type() == '>') && !is_null();
}

std::string_view Value::text() const {
  if (is_aggregate() || is_null()) return {};
  const bool has_length = type() == '$' || type() == '!' || type() == '=';
  const size_t start = has_length ? header().size() + (type() == '=' ? sizeof("txt") : 0) : 1;
  return frame_.size() < start + 2 ? std::string_view() : frame_.substr(start, frame_.size() - start - 2);
}

int64_t Value::integer(int64_t otherwise) const { return to_integer(text()).value_or(otherwise); }

size_t Value::size() const {
  if (!is_aggregate()) return 0;
  const char* at = frame_.data() + 1;
  int64_t length = 0;
  if (read_length(at, frame_.data() + frame_.size(), length) != Scan::kComplete || length < 0) return 0;
  return static_cast<size_t>(type() == '%' ? 2 * length : length);
}

Value::Iterator Value::begin() const {
  return is_aggregate() ? Iterator(frame_.substr(header().size())) : end();
}

Value::Iterator Value::end() const { return Iterator({}); }

std::vector<Value> Value::elements() const {
  std::vector<Value> all;
  for (Value element : *this) all.push_back(element);
  return all;
}

Value Value::operator[](size_t index) const {
  for (Value element : *this) {
    if (index-- == 0) return element;
  }
  return {};
}

Value Value::field(std::string_view name) const {
  for (Iterator at = begin(); at != end(); ++at) {
    const bool found = (*at).text() == name;
    ++at;
    if (found) return *at;
  }
  return {};
}

Value::Iterator::Iterator(std::string_view rest) {
  ReplyScanner scanner;
  if (scanner.scan(rest) != Scan::kComplete) return;
  rest_ = rest;
  current_size_ = scanner.size();
}

}  // namespace respite::resp
