#include "pattern/token.h"

#include <algorithm>

namespace respite::pattern {
namespace {

struct Range {
  unsigned char low;
  unsigned char high;
};

std::string_view take(std::string_view& text, size_t size) {
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(taken.size());
  return taken;
}

// Removes one member of a class: a byte, an escaped byte or a range, whose ends may come in either order.
Range take_range(std::string_view& members) {
  const bool escaped = members[0] == '\\' && members.size() >= 2;
  const bool is_range = !escaped && members.size() >= 3 && members[1] == '-';
  if (escaped) members.remove_prefix(1);
  const std::string_view member = take(members, is_range ? 3 : 1);
  const auto first = static_cast<unsigned char>(member.front());
  const auto last = static_cast<unsigned char>(member.back());
  return {std::min(first, last), std::max(first, last)};
}

bool class_accepts(std::string_view members, unsigned char byte) {
  const bool negated = members.starts_with('^');
  if (negated) members.remove_prefix(1);
  while (!members.empty()) {
    const Range range = take_range(members);
    if (range.low <= byte && byte <= range.high) return !negated;
  }
  return negated;
}

// A class without its closing bracket runs to the end of the glob.
Token take_class(std::string_view& glob) {
  std::string_view rest = glob.substr(glob.starts_with('^') ? 1 : 0);
  while (!rest.empty() && rest[0] != ']') take_range(rest);
  const Token token{Token::Kind::kClass, take(glob, glob.size() - rest.size())};
  take(glob, 1);
  return token;
}

bool starts_name(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_';
}

// The size of the name in a leading `{name}`, or 0.
size_t leading_name_size(std::string_view pattern) {
  if (pattern.size() < 3 || pattern[0] != '{' || !starts_name(pattern[1])) return 0;
  size_t end = 2;
  while (end < pattern.size() && (starts_name(pattern[end]) || (pattern[end] >= '0' && pattern[end] <= '9')))
    ++end;
  return pattern.substr(end).starts_with('}') ? end - 1 : 0;
}

}  // namespace

bool Token::accepts(char byte) const {
  switch (kind) {
    case Kind::kByte:
      return byte == text[0];
    case Kind::kClass:
      return class_accepts(text, static_cast<unsigned char>(byte));
    case Kind::kCapture:
      return byte != ':';
    default:
      return true;
  }
}

Token take_glob_token(std::string_view& glob) {
  const std::string_view first = take(glob, 1);
  switch (first[0]) {
    case '*':
      return {Token::Kind::kStar};
    case '?':
      return {Token::Kind::kAnyByte};
    case '[':
      return take_class(glob);
    case '\\':
      return {Token::Kind::kByte, glob.empty() ? first : take(glob, 1)};
    default:
      return {Token::Kind::kByte, first};
  }
}

std::string_view take_plain_text(std::string_view& pattern) {
  const auto starts_token = [](char c) { return c == '*' || c == '?' || c == '[' || c == '\\' || c == '{'; };
  return take(pattern, std::ranges::find_if(pattern, starts_token) - pattern.begin());
}

Token take_pattern_token(std::string_view& pattern) {
  const size_t size = leading_name_size(pattern);
  if (size == 0) return take_glob_token(pattern);
  return {Token::Kind::kCapture, take(pattern, size + 2).substr(1, size)};
}

}  // namespace respite::pattern
