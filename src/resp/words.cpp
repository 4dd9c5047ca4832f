#include "resp/words.h"

#include <algorithm>
#include <charconv>

namespace respite::resp {

OwnedArgs::OwnedArgs(Args args) {
  size_t size = 0;
  for (std::string_view word : args) size += word.size();
  bytes_.reserve(size);
  words_.reserve(args.size());
  for (std::string_view word : args) {
    words_.emplace_back(bytes_.data() + bytes_.size(), word.size());
    bytes_.append_range(word);
  }
}

std::string to_lower(std::string_view text) {
  std::string lowered(text);
  std::transform(text.begin(), text.end(), lowered.begin(), [](char c) { return to_lower(c); });
  return lowered;
}

std::optional<int64_t> to_integer(std::string_view text) {
  if (text != "0" && (text.starts_with('0') || text.starts_with("-0"))) return std::nullopt;
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace respite::resp
