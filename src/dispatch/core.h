#pragma once

#include <memory>

#include "cache/wire.h"
#include "config/policies.h"
#include "dispatch/plain_path.h"
#include "naming/resolver.h"

namespace respite::dispatch {

// The inside of the Engine, for the rest of this folder.
struct Core {
  Core(net::Loop& loop, cache::Wire to_redis, metrics::Registry& registry,
       std::shared_ptr<const config::Policies> first_policies)
      : wire(to_redis),
        policies(std::move(first_policies)),
        resolver(loop, wire.router, std::string(wire.prefix.text()), policies),
        plain(loop, wire, registry, *policies) {}

  // What applies to any of a command's keys.
  [[nodiscard]] config::Match match(const command::Request& request) const {
    config::Match any;
    for (const uint32_t position : request.keys) {
      const config::Match one = policies->match(request.args[position]);
      any.untouched |= one.untouched;
      if (one.cache != nullptr) any.cache = one.cache;
    }
    return any;
  }

  cache::Wire wire;
  std::shared_ptr<const config::Policies> policies;
  naming::Resolver resolver;
  PlainPath plain;
};

}  // namespace respite::dispatch
