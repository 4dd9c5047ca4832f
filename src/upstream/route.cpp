#include "upstream/route.h"

#include <array>
#include <boost/crc.hpp>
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

uint16_t slot_of_whole(Key key) {
  boost::crc_xmodem_t crc;
  crc.process_bytes(key.prefix.data(), key.prefix.size());
  crc.process_bytes(key.bare.data(), key.bare.size());
  return crc.checksum() % kSlotCount;
}

}  // namespace

uint16_t slot_of(Key key) {
  const std::string_view tag = hash_tag(key.bare);
  return slot_of_whole(tag.empty() ? key : Key{.bare = tag});
}

std::string_view slot_tag(Key key) {
  // Four characters from '@' to 'O' vary in 16 bits, which gives each slot a tag. Every sidecar must arrive
  // at the same table, and the first caller waits for it, so it is filled in one short pass.
  using Tag = std::array<char, 4>;
  static const std::vector<Tag> tags = [] {
    std::vector<Tag> found(kSlotCount);
    for (unsigned bits = 0; bits <= UINT16_MAX; ++bits) {
      const auto letter = [bits](unsigned shift) { return static_cast<char>('@' + (bits >> shift) % 16); };
      const Tag tag{letter(12), letter(8), letter(4), letter(0)};
      found[slot_of_whole({.bare = {tag.data(), tag.size()}})] = tag;
    }
    return found;
  }();
  const Tag& tag = tags[slot_of(key)];
  return {tag.data(), tag.size()};
}

}  // namespace respite::upstream
