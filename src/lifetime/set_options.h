#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "resp/words.h"

namespace respite::lifetime {

enum class Condition : uint8_t { kAlways, kNx, kXx, kIfEq, kIfNe, kIfDeq, kIfDne };
enum class Expiry : uint8_t { kNone, kKeepTtl, kEx, kPx, kExAt, kPxAt };

// What follows the value in a SET. The views point into the command.
struct SetOptions {
  Condition condition = Condition::kAlways;
  Expiry expiry = Expiry::kNone;
  bool get = false;
  std::string_view comparand;  // Of IFEQ, IFNE, IFDEQ or IFDNE.
  std::string_view time;       // Of EX, PX, EXAT or PXAT, not yet checked to be a number.
};

// Nothing for an unknown, incomplete or contradictory option, which Redis answers with a syntax error.
std::optional<SetOptions> parse_set_options(resp::Args options);

// The option as it is written in a command, in lower case. Empty for kAlways and kNone.
std::string_view word_of(Condition condition);
std::string_view word_of(Expiry expiry);

// Whether a whole SET command is well formed and says nothing about expiry.
inline bool needs_keep_ttl(resp::Args set) {
  if (set.size() <= 3) return set.size() == 3;
  const auto options = parse_set_options(set.subspan(3));
  return options && options->expiry == Expiry::kNone;
}

}  // namespace respite::lifetime
