#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "net/address.h"
#include "resp/reply.h"
#include "upstream/reply.h"

namespace respite::upstream {

// A Cluster node's refusal to run something, and where to take it instead.
struct Redirect {
  enum class Kind : uint8_t { kMoved, kAsk, kTryAgain, kClusterDown };

  Kind kind;
  // Only for kMoved and kAsk. An empty host stands for that of the node that answered.
  uint16_t slot = 0;
  net::Address address;
};

std::optional<Redirect> parse_redirect(std::string_view frame);

// The redirect in a unit's reply, but only if it proves that nothing of the unit ran.
std::optional<Redirect> redirect_of(const Reply& reply, uint32_t commands);

// Whether the first of the encoded commands is this one.
bool starts_with_command(std::string_view request, std::string_view lowercase_name);

// A script can answer with any error that it likes, a redirect too.
bool is_script(std::string_view request);

// Whether two units may name a common key: they share an argument that falls in the slot.
bool may_share_key(std::string_view request, std::string_view other, uint16_t slot);

}  // namespace respite::upstream
