#pragma once

#include <functional>
#include <string>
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

// For the errors that quote a key, such as NOGROUP.
void restore_name_in_error(std::string& error, std::string_view real, std::string_view as_sent);

}  // namespace respite::naming
