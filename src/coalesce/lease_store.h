#pragma once

#include <string>
#include <string_view>

#include "coalesce/policy.h"
#include "coalesce/types.h"

// The fleet agrees through one record in Redis for each key that is being recomputed. It names the holder of
// the lease, and lists the claims: one token for each sidecar that has handed out misses. A delete removes
// the record before the key, and a fill is kept only while its sidecar's claim is still there.
namespace respite::coalesce {

struct Key;

// One atomic look at a key and its record. By default it claims only if the key is absent and nobody need be
// waited for, and then takes the lease too if that is free.
struct Ask {
  // This sidecar's claim so far, if any, and the token to use if the record has lost that one.
  std::string claim;
  std::string fresh_claim;
  bool may_lease = true;
  // Claim in any case, for a miss that cannot wait.
  bool force = false;
  // A hold has timed out, so the current lease is to hold nobody else.
  bool spend = false;
  // Only take the lease of a key that is present and due for a refresh.
  bool refresh = false;
};

struct Answer {
  enum class Kind : uint8_t {
    kNothing,      // Nothing was written.
    kClaimed,      // Misses may be handed out.
    kLeased,       // One miss may be handed out.
    kUnavailable,  // Redis is down, full or read-only.
  };

  Kind kind = Kind::kUnavailable;
  bool present = false;
  // The token that is now in the record.
  std::string claim;
  // How long other readers should wait for a lease that is not spent, or until a refresh is allowed.
  Duration left{};
};

// Frees the lease if `claim` holds it.
struct Release {
  std::string_view claim;
  // The key has been written, so its next refresh must wait for half its lifetime.
  bool written = false;
  bool only_if_present = false;
  bool drop_claim = false;
};

// Redis, as Leases sees it. Calls about one key take effect in order, and never answer from inside.
// After either call, the next change to the key or its record is reported to `Leases::changed`.
class LeaseStore {
 public:
  // The answer goes to `Leases::answered`, with `key`.
  virtual void acquire(Key& key, const Subject& subject, const Ask& ask) = 0;
  virtual void release(const Subject& subject, const Release& release) = 0;

 protected:
  ~LeaseStore() = default;
};

}  // namespace respite::coalesce
