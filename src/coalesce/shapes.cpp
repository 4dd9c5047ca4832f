#include "coalesce/shapes.h"

#include <algorithm>

namespace respite::coalesce {
namespace {

constexpr size_t kLongestShape = 120;
constexpr size_t kLongestWord = 19;
constexpr size_t kShortestHexId = 8;

// Ids such as UUIDs and base64 run on across these, so they end a word but not a segment.
constexpr std::string_view kJoiners = "-_+%@";
constexpr std::string_view kSeparators = ":/.|,;=#&?~ {}[]()<>*\\\"'";
constexpr std::string_view kGlobSyntax = "*?[]{}\\";

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_hex_letter(char c) { return (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }
bool is_alphanumeric(char c) { return is_letter(c) || (c >= '0' && c <= '9'); }
bool is_joiner(char c) { return !is_alphanumeric(c) && kJoiners.contains(c); }
bool is_separator(char c) { return !is_alphanumeric(c) && kSeparators.contains(c); }

bool is_id(std::string_view word) {
  return word.size() > kLongestWord || !std::ranges::all_of(word, is_letter) ||
         (word.size() >= kShortestHexId && std::ranges::all_of(word, is_hex_letter));
}

// How much of a segment comes before its first id.
size_t fixed_part_of(std::string_view segment) {
  for (size_t start = 0; start < segment.size();) {
    const size_t end = std::find_if(segment.begin() + start, segment.end(), is_joiner) - segment.begin();
    if (is_id(segment.substr(start, end - start))) return start;
    start = end + 1;
  }
  return segment.size();
}

}  // namespace

std::string_view shape_of(std::string_view key, std::string& storage) {
  std::string& shape = storage.erase();
  while (!key.empty()) {
    const std::string_view segment = {key.begin(), std::ranges::find_if(key, is_separator)};
    const size_t fixed = fixed_part_of(segment);
    if (shape.size() + fixed > kLongestShape) return shape += '*';
    shape += segment.substr(0, fixed);
    if (fixed < segment.size()) shape += '*';
    if (segment.size() == key.size()) break;

    const char separator = key[segment.size()];
    if (kGlobSyntax.contains(separator)) shape += '\\';
    shape += separator;
    key.remove_prefix(segment.size() + 1);
  }
  return shape;
}

Shape& Shapes::of(std::string_view key) {
  const std::string_view name = shape_of(key, name_);
  if (auto* known = table_.find(name)) {
    table_.make_youngest(*known);
    return *known;
  }
  if (table_.size() == kCapacity) table_.erase(*table_.begin());
  return table_.insert(name);
}

}  // namespace respite::coalesce
