#pragma once

#include <functional>
#include <string_view>

#include "command/spec.h"
#include "resp/buffer.h"
#include "resp/reply.h"

namespace respite::naming {

// Gives the name that the client used for a real name.
using NameAsSent = std::function<std::string_view(std::string_view real)>;

// Appends the reply to a command with keys, such as BLPOP or XREAD, naming them as the client did.
void restore_names(resp::Buffer& out, const command::Spec& spec, resp::Value reply,
                   const NameAsSent& as_sent);

}  // namespace respite::naming
