#pragma once

#include <functional>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "cache/access.h"
#include "cache/client.h"
#include "cache/deletes.h"
#include "cache/records.h"
#include "cache/rereads.h"
#include "cache/wire.h"
#include "coalesce/leases.h"
#include "config/policies.h"
#include "lifetime/plan.h"
#include "metrics/registry.h"
#include "mirror/mirror.h"
#include "naming/resolver.h"
#include "net/loop.h"

namespace respite::cache {

// One key of a command.
struct KeyInfo {
  [[nodiscard]] coalesce::Subject subject(int db) const { return {policy, db, real}; }
  [[nodiscard]] bool is_local() const { return policy && policy->cache.local; }

  // Null outside `caches`.
  std::shared_ptr<coalesce::Policy> policy;
  std::string real;
  // What the client called it, if that was something else.
  std::string alias;
};

// Told when Redis has answered a write of a key outside `caches` by a command that also has keys inside.
using OnPlainWrite = std::function<void(int db, std::string_view key, Access access)>;

// What the commands on `caches` keys share.
struct Shared {
  void reload(std::shared_ptr<const config::Policies> new_policies);

  // Describes a key by its real name, and by the one that the client used.
  void describe(std::string_view real, std::string_view name, KeyInfo& key) const;
  [[nodiscard]] lifetime::Target target_of(const KeyInfo& key) const;
  [[nodiscard]] lifetime::Context lifetime_context(lifetime::WallTime wall);
  // `step` is one of a plan for `request`.
  void encode(resp::Buffer& out, const lifetime::Step& step, const command::Request& request) const;

  [[nodiscard]] metrics::CacheCounters& counters_of(const KeyInfo& key) const {
    return key.policy ? key.policy->counters : plain_counters;
  }
  void count_miss(int db, const KeyInfo& key);

  // Call after telling `leases` anything: it acts at the end of the turn, once for all that has happened.
  void advance_soon() { loop.defer(advancer); }

  net::Loop& loop;
  net::Deferred& advancer;
  Wire wire;
  metrics::Registry& registry;
  metrics::CacheCounters& plain_counters;
  OnPlainWrite on_plain_write;
  naming::Resolver& resolver;
  mirror::Mirror& mirror;
  Records& records;
  coalesce::Leases& leases;
  Deletes& deletes;

  Rereads rereads{wire};
  std::shared_ptr<const config::Policies> policies;
  // One for each of `policies->caches()`.
  std::vector<std::shared_ptr<coalesce::Policy>> per_cache;
  std::minstd_rand random{std::random_device()()};
};

// The reply's value for each key of a read. That of a hash read is its first field that is not nil, if any.
void find_values(const command::Spec& spec, resp::Value reply, std::vector<resp::Value>& values);
// Whether one of those values is a miss.
bool is_miss(resp::Value value);

}  // namespace respite::cache
