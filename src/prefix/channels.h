#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Channels are prefixed like keys, except the ones on which Redis itself publishes:
//
//   __keyspace@0__:KEY     has the prefix in its middle
//   __keyevent@0__:EVENT   is shared by all environments, and has the key as its message
//   __redis__:invalidate   has a list of keys as its message
namespace respite::prefix {

// What a client may listen on: a channel, or a pattern of channels.
enum class Listen : uint8_t { kChannel, kPattern };

std::string stored_channel(std::string_view prefix, std::string_view name, Listen kind);
// Undoes `stored_channel`. Nothing for a name that it cannot have made.
std::optional<std::string> bare_channel(std::string_view prefix, std::string_view stored, Listen kind);

// The key in a "__keyspace@0__:KEY" channel.
std::optional<std::string_view> key_in_channel(std::string_view channel);
bool is_key_event(std::string_view channel);

}  // namespace respite::prefix
