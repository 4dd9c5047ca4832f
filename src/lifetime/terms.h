#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "lifetime/plan.h"
#include "lifetime/set_options.h"

namespace respite::lifetime {

// An expiry in milliseconds: from now, or since 1970.
struct Time {
  int64_t ms = 0;
  bool absolute = false;

  [[nodiscard]] Expiry option() const { return absolute ? Expiry::kPxAt : Expiry::kPx; }
};

// The arithmetic of one cache's lifetimes, for one write. All in milliseconds, where 0 is "none".
class Terms {
 public:
  Terms(const Target& target, const Context& context);

  // Nothing for a time that Redis refuses: not a number, not positive, or too large.
  [[nodiscard]] std::optional<Time> read(Expiry unit, std::string_view number) const;
  [[nodiscard]] bool has_passed(Time time) const { return time.absolute && time.ms <= now_; }

  // The expiry that a string gets when the app asks for `wanted`.
  [[nodiscard]] Time grant(Time wanted) const;
  // The lifetime of a key that would have none. Only strings are served stale.
  [[nodiscard]] int64_t otherwise(bool is_string = true) const;
  [[nodiscard]] int64_t jittered(int64_t ms) const;

  [[nodiscard]] int64_t stale_for() const { return stale_for_; }
  // The most that the key may live, which is at least 1 even when `is_spent`.
  [[nodiscard]] int64_t budget() const { return budget_; }
  [[nodiscard]] bool is_spent() const { return spent_; }

 private:
  [[nodiscard]] int64_t lifetime(int64_t wanted, int64_t stale_for) const;

  int64_t now_;
  int64_t ttl_ = 0;
  int64_t stale_for_ = 0;
  int64_t budget_ = 0;
  bool spent_ = false;
  double cut_;
};

}  // namespace respite::lifetime
