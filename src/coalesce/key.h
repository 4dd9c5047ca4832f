#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "coalesce/lease_store.h"
#include "coalesce/misses.h"
#include "coalesce/policy.h"
#include "coalesce/read.h"

namespace respite::coalesce {

// What this sidecar knows about one `caches` key, for as long as that matters. Only Leases looks inside.
struct Key {
  // The lease, while this sidecar holds it.
  struct Lease {
    ClientId filler = 0;
    Time started;
    bool for_hash = false;
    // No write has been seen since a false miss.
    bool refresh_open = false;
    bool spent = false;
    bool filler_read_again = false;
  };

  [[nodiscard]] Subject subject() const { return {policy, db, text}; }
  [[nodiscard]] Duration lease_time() const { return policy->cache.lease; }
  [[nodiscard]] bool in_use() const { return wants > 0 || writes > 0 || ask; }

  std::shared_ptr<Policy> policy;
  int db = 0;
  std::string_view text;

  std::list<Want*> pending;
  uint32_t wants = 0;
  uint32_t writes = 0;

  // At most one is under way, so that the claim changes in one place.
  std::optional<Ask> ask;
  bool must_claim = false;
  bool must_spend = false;
  // Asking before this time is pointless, unless the key or its record changes.
  Time busy_until = Time::min();
  Time no_refresh_until = Time::min();

  std::string claim;
  std::optional<Lease> lease;
  metrics::Trigger trigger = metrics::Trigger::kMiss;
  Misses misses;
  bool missed_in_outage = false;
  // Set when a hold on the filler's own connection times out.
  std::optional<int> fills_since_own_timeout;

  Time wake_at = kNever;
  bool dirty = false;
};

}  // namespace respite::coalesce
