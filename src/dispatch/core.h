#pragma once

#include <memory>

#include "cache/caches.h"
#include "config/policies.h"
#include "dispatch/plain_path.h"

namespace respite::dispatch {

// The inside of the Engine, for the rest of this folder.
struct Core {
  Core(net::Loop& its_loop, cache::Wire to_redis, metrics::Registry& registry, size_t local_limit,
       std::shared_ptr<const config::Policies> first_policies)
      : loop(its_loop),
        wire(to_redis),
        policies(std::move(first_policies)),
        plain(loop, wire, caches, registry, *policies),
        caches(loop, wire, registry, local_limit, policies,
               [this](int db, std::string_view key, cache::Access access) {
                 plain.observe_write(db, key, access);
               }) {}

  // What applies to any of a command's keys.
  [[nodiscard]] config::Match match(const command::Request& request) const {
    config::Match any;
    // Its channel only counts as a key for routing.
    if (request.spec->id == command::Id::kSPublish) return any;
    for (const uint32_t position : request.keys) {
      const config::Match one = policies->match(request.args[position]);
      any.untouched |= one.untouched;
      if (one.cache != nullptr) any.cache = one.cache;
    }
    return any;
  }

  net::Loop& loop;
  cache::Wire wire;
  std::shared_ptr<const config::Policies> policies;
  PlainPath plain;
  cache::Caches caches;
};

}  // namespace respite::dispatch
