#pragma once

#include <string_view>

namespace respite::lifetime {

// Whether `value` is JSON with a number or an RFC 3339 time at `pointer`. version.lua accepts all that this
// does. It is for commands with several values, which must be refused before any of them is written.
bool has_version(std::string_view value, std::string_view pointer);

}  // namespace respite::lifetime
