#pragma once

#include <optional>
#include <string_view>

#include "resp/words.h"

namespace respite::resp {

// Splits a line into words as Redis does, quotes and escapes included. Nothing if a quote is left open.
std::optional<OwnedArgs> split_inline(std::string_view line);

}  // namespace respite::resp
