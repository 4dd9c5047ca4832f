#include "prefix/lua_tokens.h"

#include <algorithm>

namespace respite::prefix {
namespace {

bool is_word_byte(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// The size of the "[==[ ... ]==]" that `text` starts with, or 0 if it starts with none.
size_t long_bracket_size(std::string_view text) {
  if (!text.starts_with('[')) return 0;
  const size_t second = text.find_first_not_of('=', 1);
  if (second == std::string_view::npos || text[second] != '[') return 0;
  // Counts the signs after each bracket, since searching for the whole closer could take quadratic time.
  for (size_t at = text.find(']', second); at != std::string_view::npos;) {
    const size_t after = text.find_first_not_of('=', at + 1);
    if (after != std::string_view::npos && after - at == second && text[after] == ']') return after + 1;
    at = text.find(']', after);
  }
  return text.size();
}

size_t quoted_size(std::string_view text) {
  size_t at = 1;
  while (at < text.size() && text[at] != text[0]) at += text[at] == '\\' ? 2 : 1;
  return at + 1;
}

}  // namespace

std::string_view LuaTokens::take(size_t size) {
  const std::string_view token = rest_.substr(0, size);
  rest_.remove_prefix(token.size());
  return token;
}

std::string_view LuaTokens::next() {
  while (!rest_.empty()) {
    const char first = rest_.front();
    if (is_space(first)) {
      take(1);
    } else if (rest_.starts_with("--")) {
      take(2);
      const size_t size = long_bracket_size(rest_);
      take(size > 0 ? size : rest_.find_first_of("\r\n"));
    } else if (is_word_byte(first)) {
      return take(static_cast<size_t>(std::ranges::find_if_not(rest_, is_word_byte) - rest_.begin()));
    } else if (first == '"' || first == '\'') {
      return take(quoted_size(rest_));
    } else {
      return take(std::max<size_t>(long_bracket_size(rest_), 1));
    }
  }
  return {};
}

std::string on_one_line(std::string_view source) {
  std::string line;
  LuaTokens tokens(source);
  std::string_view previous;
  for (std::string_view token = tokens.next(); !token.empty(); previous = token, token = tokens.next()) {
    // Two words would run into one, and so would a number and a dot, or two minus signs.
    const auto is_sticky = [](char c) { return is_word_byte(c) || c == '.' || c == '-'; };
    const bool were_apart = !previous.empty() && previous.end() != token.begin();
    if (were_apart && is_sticky(previous.back()) && is_sticky(token.front())) line += ' ';
    line += token;
  }
  return line;
}

}  // namespace respite::prefix
