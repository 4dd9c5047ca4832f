#include "config/days.h"

#include <cctz/time_zone.h>

namespace respite::config {
namespace {

// When cctz reads, %Y takes every digit, which leaves none for the month in "%Y%m%d".
std::string with_four_digit_year(std::string format) {
  for (size_t at = format.find('%'); at != std::string::npos; at = format.find('%', at + 2)) {
    if (format[at + 1] == 'Y') format.insert(at + 1, "E4");
  }
  return format;
}

}  // namespace

std::string format_day(cctz::civil_day day, const std::string& format) {
  return cctz::format(format, cctz::convert(day, cctz::utc_time_zone()), cctz::utc_time_zone());
}

std::optional<cctz::civil_day> parse_day(std::string_view date, const std::string& format) {
  const cctz::time_zone utc = cctz::utc_time_zone();
  cctz::time_point<cctz::seconds> midnight;
  if (!cctz::parse(with_four_digit_year(format), std::string(date), utc, &midnight)) return std::nullopt;
  const cctz::civil_day day(cctz::convert(midnight, utc));
  return format_day(day, format) == date ? std::optional(day) : std::nullopt;
}

}  // namespace respite::config
