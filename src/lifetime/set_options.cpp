#include "lifetime/set_options.h"

#include <array>
#include <utility>

namespace respite::lifetime {
namespace {

// Both in the order of their enumeration.
constexpr std::array<std::string_view, 7> kConditionWords = {"",     "nx",    "xx",   "ifeq",
                                                             "ifne", "ifdeq", "ifdne"};
constexpr std::array<std::string_view, 6> kExpiryWords = {"", "keepttl", "ex", "px", "exat", "pxat"};

template <typename Option, size_t kCount>
std::optional<Option> find_option(const std::array<std::string_view, kCount>& words, std::string_view word) {
  for (size_t i = 1; i < kCount; ++i) {
    if (resp::is_word(word, words[i])) return static_cast<Option>(i);
  }
  return std::nullopt;
}

}  // namespace

// As in Redis, an option may be repeated, and its last value counts.
std::optional<SetOptions> parse_set_options(resp::Args options) {
  SetOptions set;
  for (size_t i = 0; i < options.size(); ++i) {
    std::string_view* value = nullptr;
    if (const auto expiry = find_option<Expiry>(kExpiryWords, options[i])) {
      if (set.expiry != Expiry::kNone && set.expiry != *expiry) return std::nullopt;
      set.expiry = *expiry;
      if (*expiry >= Expiry::kEx) value = &set.time;
    } else if (const auto condition = find_option<Condition>(kConditionWords, options[i])) {
      if (set.condition != Condition::kAlways && set.condition != *condition) return std::nullopt;
      set.condition = *condition;
      if (*condition >= Condition::kIfEq) value = &set.comparand;
    } else if (resp::is_word(options[i], "get")) {
      set.get = true;
    } else {
      return std::nullopt;
    }
    if (value == nullptr) continue;
    if (++i == options.size()) return std::nullopt;
    *value = options[i];
  }
  return set;
}

std::string_view word_of(Condition condition) { return kConditionWords[std::to_underlying(condition)]; }
std::string_view word_of(Expiry expiry) { return kExpiryWords[std::to_underlying(expiry)]; }

}  // namespace respite::lifetime
