#pragma once

#include <cstdint>
#include <string_view>

namespace respite::pattern {

// One element of a glob or pattern. `text` is a view into it.
struct Token {
  enum class Kind : uint8_t {
    kByte,     // `text` is the byte
    kAnyByte,  // ?
    kClass,    // `text` is what the brackets hold
    kStar,
    kCapture,  // `text` is the name
  };

  // Whether this byte can be part of what the token matches.
  [[nodiscard]] bool accepts(char byte) const;

  Kind kind = Kind::kByte;
  std::string_view text;
};

// These remove the first token from a text that is not empty. As in Redis, no text is malformed.
Token take_glob_token(std::string_view& glob);
Token take_pattern_token(std::string_view& pattern);
// Removes the leading bytes that can only stand for themselves, which is faster than taking each as a token.
std::string_view take_plain_text(std::string_view& pattern);

}  // namespace respite::pattern
