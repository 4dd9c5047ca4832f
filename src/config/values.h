#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "config/settings.h"
#include "config/text.h"

// The text forms of single values. Each `parse_` sets `value` and returns nothing, or returns what is wrong.
// Each `format_` gives text that parses to the same value.
namespace respite::config {

using Problem = std::optional<std::string>;

Problem parse_duration(std::string_view text, Duration& value);  // 500ms, 1.5s, 15m, 1h30m, 7d
std::string format_duration(Duration value);

Problem parse_size(std::string_view text, size_t& value);  // 512KiB, 128MiB
std::string format_size(size_t value);

Problem parse_count(std::string_view text, size_t& value);
// Decimal digits alone, so a leading zero does not mean octal.
std::optional<size_t> to_number(std::string_view text, size_t least, size_t most);

Problem parse_share(std::string_view text, double& value);  // 10%
std::string format_share(double value);

Problem parse_rate(std::string_view text, double& value);  // 50/s, 10/m; the value is per second
std::string format_rate(double value);

Problem parse_time_of_day(std::string_view text, std::chrono::minutes& value);  // 06:30
std::string format_time_of_day(std::chrono::minutes value);

}  // namespace respite::config
