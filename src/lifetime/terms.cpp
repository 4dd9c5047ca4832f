#include "lifetime/terms.h"

#include <algorithm>
#include <limits>

#include "config/settings.h"

namespace respite::lifetime {
namespace {

// Some 140,000 years. Sums of such times neither overflow nor lose digits in Lua.
constexpr int64_t kLongestTime = int64_t{1} << 52;

}  // namespace

Terms::Terms(const Target& target, const Context& context)
    : now_(std::chrono::floor<std::chrono::milliseconds>(context.wall).time_since_epoch().count()),
      cut_(target.cache->jitter * context.random) {
  const config::Cache& cache = *target.cache;
  if (cache.stale_for) stale_for_ = cache.stale_for->count();
  if (cache.max_age) {
    const int64_t left = (*cache.max_age - target.since_miss).count();
    spent_ = left <= 0;
    budget_ = std::max<int64_t>(left, 1);
  }
  ttl_ = cache.ttl ? cache.ttl->count() : budget_;
}

std::optional<Time> Terms::read(Expiry unit, std::string_view number) const {
  const bool absolute = unit == Expiry::kExAt || unit == Expiry::kPxAt;
  const int64_t scale = unit == Expiry::kEx || unit == Expiry::kExAt ? 1000 : 1;
  const int64_t most = (std::numeric_limits<int64_t>::max() - (absolute ? 0 : now_)) / scale;
  const auto count = resp::to_integer(number);
  if (!count || *count <= 0 || *count > most) return std::nullopt;
  return Time{std::min(*count * scale, kLongestTime), absolute};
}

Time Terms::grant(Time wanted) const {
  if (!wanted.absolute) return {lifetime(wanted.ms, stale_for_)};
  if (has_passed(wanted)) return wanted;
  const int64_t end = wanted.ms + stale_for_;
  return budget_ != 0 && end - now_ > budget_ ? Time{budget_} : Time{end, true};
}

int64_t Terms::otherwise(bool is_string) const {
  return ttl_ == 0 ? 0 : lifetime(ttl_, is_string ? stale_for_ : 0);
}

int64_t Terms::jittered(int64_t ms) const {
  return ms - static_cast<int64_t>(static_cast<double>(ms) * cut_);
}

// Jitter comes after the budget, or all the keys that it caps would expire together.
int64_t Terms::lifetime(int64_t wanted, int64_t stale_for) const {
  const int64_t fresh = budget_ == 0 ? wanted : std::min(wanted, budget_ - stale_for);
  return fresh > 0 ? jittered(fresh) + stale_for : budget_;
}

}  // namespace respite::lifetime
