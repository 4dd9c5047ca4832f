#include "lifetime/calendar.h"

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>

#include <algorithm>
#include <array>
#include <vector>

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

UnixTime expiry_of(cctz::civil_day day, const config::Daily& daily, const cctz::time_zone& zone) {
  return start_of(day + 1, daily, zone) + daily.grace;
}

constexpr std::array<std::string_view, 3> kAliases = {"yesterday", "today", "tomorrow"};

// What the aliases stand for during one day. Working that out takes microseconds, so it is kept.
struct AliasedDays {
  config::Daily daily;
  UnixSeconds from;
  UnixSeconds until;
  std::array<std::string, kAliases.size()> dates;
  std::array<UnixTime, kAliases.size()> expiries;
};

constexpr size_t kMostDaysKept = 128;
thread_local std::vector<AliasedDays> kept_days;

const AliasedDays& aliased_days(const config::Daily& daily, WallTime now) {
  for (const AliasedDays& days : kept_days) {
    if (days.from <= now && now < days.until && days.daily == daily) return days;
  }
  const cctz::time_zone zone = zone_of(daily);
  // From the day after, since clocks that go back over midnight show a date that has already ended.
  auto today = cctz::civil_day(cctz::convert(now, zone)) + 1;
  while (now < start_of(today, daily, zone)) --today;

  if (kept_days.size() == kMostDaysKept) kept_days.clear();
  kept_days.push_back({daily, start_of(today, daily, zone), start_of(today + 1, daily, zone)});
  AliasedDays& days = kept_days.back();
  cctz::civil_day day = today - 1;
  for (size_t i = 0; i < kAliases.size(); ++i, ++day) {
    days.dates[i] = config::format_day(day, daily.format);
    days.expiries[i] = expiry_of(day, daily, zone);
  }
  return days;
}

}  // namespace

std::optional<std::string> Calendar::resolve(std::string_view word, WallTime now) const {
  const auto* const alias = std::ranges::find(kAliases, word);
  if (alias == kAliases.end()) return std::nullopt;
  return aliased_days(daily_, now).dates[alias - kAliases.begin()];
}

std::optional<UnixTime> Calendar::expiry(std::string_view date) const {
  for (const AliasedDays& days : kept_days) {
    const auto* const known = std::ranges::find(days.dates, date);
    if (known != days.dates.end() && days.daily == daily_) return days.expiries[known - days.dates.begin()];
  }
  const auto day = config::parse_day(date, daily_.format);
  if (!day) return std::nullopt;
  return expiry_of(*day, daily_, zone_of(daily_));
}

}  // namespace respite::lifetime
