#pragma once

#include <cctz/civil_time.h>

#include <optional>
#include <string>
#include <string_view>

// The {date} of a key, in the format of `daily.format`.
namespace respite::config {

std::string format_day(cctz::civil_day day, const std::string& format);

// Accepts only what `format_day` gives, so that one day has one key.
std::optional<cctz::civil_day> parse_day(std::string_view date, const std::string& format);

}  // namespace respite::config
