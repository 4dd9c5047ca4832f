#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "coalesce/rate.h"
#include "coalesce/types.h"
#include "config/settings.h"
#include "metrics/registry.h"

namespace respite::coalesce {

// One entry of `caches`, and what has been counted for it. Work in progress keeps it alive across a reload.
struct Policy {
  Policy(config::Cache entry, metrics::CacheCounters& its_counters)
      : cache(std::move(entry)), counters(its_counters), rate(cache.recompute_rate) {}

  [[nodiscard]] bool refreshes() const { return cache.refresh_before || cache.stale_for; }
  [[nodiscard]] config::Duration stale_for() const { return cache.stale_for.value_or(config::Duration(0)); }
  // A key is due for a refresh when Redis will expire it within this time.
  [[nodiscard]] config::Duration refresh_window() const {
    return cache.refresh_before.value_or(config::Duration(0)) + stale_for();
  }

  const config::Cache cache;
  metrics::CacheCounters& counters;
  Rate rate;

  // For advice.
  uint64_t holds_cut_short = 0;
  uint64_t fills_after_wait = 0;
  Duration longest_recompute{};
};

// A key in a cache, under its real name less the prefix.
struct Subject {
  const std::shared_ptr<Policy>& policy;
  int db = 0;
  std::string_view key;
};

}  // namespace respite::coalesce
