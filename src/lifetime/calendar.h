#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace respite::config {
struct Daily;
}

namespace respite::lifetime {

using WallTime = std::chrono::system_clock::time_point;
// Milliseconds since 1970, as Redis counts them. Unlike WallTime, it reaches past the year 2262.
using UnixTime = std::chrono::sys_time<std::chrono::milliseconds>;

// The days of a `daily` cache: the one place that knows where a day begins. It is a view of settings that
// were validated, and costs nothing to make.
class Calendar {
 public:
  explicit Calendar(const config::Daily& daily) : daily_(daily) {}

  // The date that "today", "tomorrow" or "yesterday" stands for at `now`. Nothing for any other word.
  [[nodiscard]] std::optional<std::string> resolve(std::string_view word, WallTime now) const;

  // The end of that day plus the grace. Nothing unless `date` is exactly what the format would print.
  [[nodiscard]] std::optional<UnixTime> expiry(std::string_view date) const;

 private:
  const config::Daily& daily_;
};

}  // namespace respite::lifetime
