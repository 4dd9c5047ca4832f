#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "command/spec.h"

// Reads a command's arguments. `args` must fit `spec`.
namespace respite::command {

void find_keys_by_specs(const Spec& spec, resp::Args args, std::vector<uint32_t>& keys);

// Replaces `keys` with the positions of the keys, ascending. After a malformed count of keys, every
// argument counts as one. Channels are not keys, except SPUBLISH's, which is routed like one.
inline void find_keys(const Spec& spec, resp::Args args, std::vector<uint32_t>& keys) {
  keys.clear();
  if (spec.one_key) {
    keys.push_back(1);
  } else {
    find_keys_by_specs(spec, args, keys);
  }
}

// The same for only the keys that the command may change, such as ZUNIONSTORE's destination.
void find_written_keys(const Spec& spec, resp::Args args, std::vector<uint32_t>& keys);

// Replaces `patterns` with the positions of SORT's BY and GET patterns.
void find_sort_patterns(resp::Args args, std::vector<uint32_t>& patterns);

// How long this call may block, or nothing if it does not. Zero is for ever, as in Redis, and is also
// the answer for a timeout that cannot be read.
std::optional<std::chrono::milliseconds> blocks(const Spec& spec, resp::Args args);

}  // namespace respite::command
