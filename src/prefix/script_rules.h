#pragma once

#include <optional>
#include <string>

#include "command/table.h"

// Turns the command table into what the prelude reads, so that key positions have one source.
namespace respite::prefix {

// For a command that scripts may call, whose names all come first and whose reply has none: the Lua
// position of its last name, which is 1 if it has none and out of reach if all its arguments are names.
std::optional<int> last_leading_name(const command::Spec& spec);

// The `commands` text of other_commands.lua. It is safe inside a Lua string.
std::string rules_for_all(const command::Table& table);

}  // namespace respite::prefix
