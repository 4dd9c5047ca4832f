#include "lifetime/calendar.h"

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>

#include "config/days.h"
#include "config/settings.h"

namespace respite::lifetime {
namespace {

using UnixSeconds = cctz::time_point<cctz::seconds>;

cctz::time_zone zone_of(const config::Daily& daily) {
  cctz::time_zone zone;
  cctz::load_time_zone(daily.zone, &zone);
  return zone;
}

// When the clocks skip `starts_at` the day begins as they jump, and when they repeat it, the first time.
UnixSeconds start_of(cctz::civil_day day, const config::Daily& daily, const cctz::time_zone& zone) {
  return cctz::convert(cctz::civil_minute(day) + daily.starts_at.count(), zone);
}

std::optional<int> days_ahead(std::string_view word) {
  if (word == "today") return 0;
  if (word == "tomorrow") return 1;
  if (word == "yesterday") return -1;
  return std::nullopt;
}

}  // namespace

std::optional<std::string> Calendar::resolve(std::string_view word, WallTime now) const {
  const auto ahead = days_ahead(word);
  if (!ahead) return std::nullopt;
  const cctz::time_zone zone = zone_of(daily_);
  // From the day after, since clocks that go back over midnight show a date that has already ended.
  auto day = cctz::civil_day(cctz::convert(now, zone)) + 1;
  while (now < start_of(day, daily_, zone)) --day;
  return config::format_day(day + *ahead, daily_.format);
}

std::optional<UnixTime> Calendar::expiry(std::string_view date) const {
  const auto day = config::parse_day(date, daily_.format);
  if (!day) return std::nullopt;
  return start_of(*day + 1, daily_, zone_of(daily_)) + daily_.grace;
}

}  // namespace respite::lifetime
