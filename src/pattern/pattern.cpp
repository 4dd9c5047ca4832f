#include "pattern/pattern.h"

#include <boost/container/small_vector.hpp>

#include "pattern/token.h"

namespace respite::pattern {
namespace {

// Finds what one name captures, by backtracking. It never tries a wildcard twice with the same end, which
// bounds the work by the pattern's size times the key's.
class CaptureSearch {
 public:
  CaptureSearch(std::string_view key, std::string_view name) : key_(key), name_(name) {}

  std::optional<std::string_view> run(std::string_view pattern) {
    return matches(pattern, 0, 0) ? captured_ : std::nullopt;
  }

 private:
  bool matches(std::string_view pattern, size_t at, size_t wildcard) {
    while (!pattern.empty()) {
      const std::string_view text = take_plain_text(pattern);
      if (!key_.substr(at).starts_with(text)) return false;
      at += text.size();
      if (pattern.empty()) break;
      const Token token = take_pattern_token(pattern);
      if (token.kind == Token::Kind::kStar && pattern.empty()) return true;
      if (token.kind == Token::Kind::kStar || token.kind == Token::Kind::kCapture) {
        return matches_wildcard(token, pattern, at, wildcard);
      }
      if (at == key_.size() || !token.accepts(key_[at])) return false;
      ++at;
    }
    return at == key_.size();
  }

  bool matches_wildcard(const Token& token, std::string_view rest, size_t at, size_t wildcard) {
    if (wildcard == tried_from_.size()) tried_from_.push_back(key_.size() + 1);
    const size_t shortest = token.kind == Token::Kind::kCapture ? at + 1 : at;

    // Longer choices come first, so a wildcard's ends are tried from right to left, across calls too.
    size_t end = at;
    while (end < key_.size() && end + 1 < tried_from_[wildcard] && token.accepts(key_[end])) ++end;
    if (end >= tried_from_[wildcard]) return false;
    for (++end; end-- > shortest;) {
      tried_from_[wildcard] = end;
      if (!matches(rest, end, wildcard + 1)) continue;
      if (token.kind == Token::Kind::kCapture && token.text == name_) captured_ = key_.substr(at, end - at);
      return true;
    }
    return false;
  }

  std::string_view key_;
  std::string_view name_;
  boost::container::small_vector<size_t, 4>
      tried_from_;  // for each wildcard, the leftmost end that has failed
  std::optional<std::string_view> captured_;
};

}  // namespace

bool glob_matches(std::string_view glob, std::string_view text) {
  // On a mismatch it is enough to let the latest star take one more byte.
  std::optional<std::string_view> glob_after_star;
  std::string_view text_after_star;
  while (!glob.empty() || !text.empty()) {
    if (!glob.empty()) {
      const Token token = take_glob_token(glob);
      if (token.kind == Token::Kind::kStar) {
        if (glob.empty()) return true;
        glob_after_star = glob;
        text_after_star = text;
        continue;
      }
      if (text.empty()) return false;
      if (token.accepts(text[0])) {
        text.remove_prefix(1);
        continue;
      }
    }
    if (!glob_after_star) return false;
    text_after_star.remove_prefix(1);
    glob = *glob_after_star;
    text = text_after_star;
  }
  return true;
}

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    if (std::string_view("*?[]{}\\").contains(byte)) escaped += '\\';
    escaped += byte;
  }
  return escaped;
}

std::vector<std::string_view> capture_names(std::string_view pattern) {
  std::vector<std::string_view> names;
  while (!pattern.empty()) {
    const Token token = take_pattern_token(pattern);
    if (token.kind == Token::Kind::kCapture) names.push_back(token.text);
  }
  return names;
}

std::optional<std::string_view> capture(std::string_view pattern, std::string_view key,
                                        std::string_view name) {
  return CaptureSearch(key, name).run(pattern);
}

std::string expand(std::string_view text, std::string_view pattern, std::string_view key) {
  std::string expanded;
  while (!text.empty()) {
    expanded += take_plain_text(text);
    if (text.empty()) break;
    const Token token = take_pattern_token(text);
    expanded +=
        token.kind == Token::Kind::kCapture ? capture(pattern, key, token.text).value_or("") : token.text;
  }
  return expanded;
}

bool has_wildcards(std::string_view pattern) {
  while (!pattern.empty()) {
    const Token::Kind kind = take_pattern_token(pattern).kind;
    if (kind != Token::Kind::kByte && kind != Token::Kind::kCapture) return true;
  }
  return false;
}

}  // namespace respite::pattern
