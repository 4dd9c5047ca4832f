#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace respite::config {

bool is_utf8(std::string_view text);

// `text` as one line of valid UTF-8: control characters and stray bytes become \xNN.
std::string printable(std::string_view text);

// `text` as a double-quoted YAML value, for settings that someone will paste and for messages.
std::string quote(std::string_view text);

// Empty parts are kept.
std::vector<std::string> split(std::string_view text, char separator);

}  // namespace respite::config
