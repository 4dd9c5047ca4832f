#include "upstream/route.h"

#include <array>
#include <boost/crc.hpp>
#include <string>
#include <vector>

namespace respite::upstream {
namespace {

// The first non-empty text between braces stands for the whole key.
std::string_view hash_tag(std::string_view key) {
  const size_t open = key.find('{');
  if (open == std::string_view::npos) return {};
  const size_t close = key.find('}', open);
  return close == std::string_view::npos ? std::string_view() : key.substr(open + 1, close - open - 1);
}

}  // namespace

uint16_t slot_of(Key key) {
  if (const std::string_view tag = hash_tag(key.bare); !tag.empty()) key = {.bare = tag};
  boost::crc_xmodem_t crc;
  crc.process_bytes(key.prefix.data(), key.prefix.size());
  crc.process_bytes(key.bare.data(), key.bare.size());
  return crc.checksum() % kSlotCount;
}

std::string_view slot_tag(Key key) {
  // For each slot, the lowest number that falls in it. Every sidecar must arrive at the same table.
  using Digits = std::array<char, 7>;
  static const std::vector<Digits> tags = [] {
    std::vector<Digits> found(kSlotCount);
    for (size_t number = 0, missing = kSlotCount; missing > 0; ++number) {
      const std::string text = std::to_string(number);
      Digits& tag = found[slot_of({.bare = text})];
      if (tag[0] != '\0') continue;
      text.copy(tag.data(), tag.size() - 1);
      --missing;
    }
    return found;
  }();
  return tags[slot_of(key)].data();
}

}  // namespace respite::upstream
