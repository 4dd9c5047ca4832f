#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "resp/words.h"

namespace respite::upstream {

// A stored key in two parts, so that routing concatenates nothing. The prefix holds no braces, and may be
// empty.
struct Key {
  std::string_view prefix;
  std::string_view bare;
};

// Where commands go. Its views need to last only for the call that takes it.
struct Route {
  int db = 0;
  resp::Protocol protocol = resp::Protocol::kResp2;
  // On Cluster the first key picks the primary. Without one `shard` does, and without that any will do.
  std::optional<Key> key;
  std::optional<size_t> shard;
  // Use the tracking lane, which always answers in RESP3. See `Observer`.
  bool tracked = false;
};

inline constexpr size_t kSlotCount = 16384;

// The key's Cluster slot.
uint16_t slot_of(Key key);
// Text that, between braces, puts any name in the key's slot.
std::string_view slot_tag(Key key);

}  // namespace respite::upstream
