#include "dispatch/engine.h"

#include <algorithm>
#include <functional>

#include "dispatch/core.h"

namespace respite::dispatch {
namespace {

constexpr size_t kMostAdvice = 20;

template <typename Item, typename Weight>
void keep_the_worst(std::vector<Item>& items, Weight weight) {
  std::ranges::stable_sort(items, std::greater(), weight);
  items.resize(std::min(items.size(), kMostAdvice));
}

std::chrono::milliseconds in_milliseconds(coalesce::Duration duration) {
  return std::chrono::ceil<std::chrono::milliseconds>(duration);
}

// Whether a reload has since listed these keys. The shape stands in for one of them, which it cannot if it
// has escapes.
bool is_listed(const config::Policies& policies, std::string_view shape) {
  const config::Match match = policies.match(shape);
  return match.untouched || match.cache != nullptr ||
         std::ranges::any_of(policies.caches(), [&](const auto& cache) { return cache.match == shape; });
}

}  // namespace

Engine::Engine(net::Loop& loop, upstream::Router& router, const prefix::Prefix& prefix,
               prefix::Scripts& scripts, metrics::Registry& registry, const config::Settings& settings,
               std::shared_ptr<const config::Policies> policies)
    : core_(std::make_unique<Core>(loop, cache::Wire{router, prefix, scripts}, registry,
                                   settings.limits.local, std::move(policies))) {}

Engine::~Engine() = default;

void Engine::reload(std::shared_ptr<const config::Policies> policies) {
  core_->plain.reload(*policies);
  core_->caches.reload(policies);
  core_->policies = std::move(policies);
}

void Engine::drain() {
  core_->plain.drain();
  core_->caches.drain();
}

bool Engine::is_idle() const { return core_->caches.is_idle(); }

Advice Engine::advice() const {
  Advice advice;
  for (const auto& shape : core_->plain.shapes().all()) {
    if (shape.stampedes == 0 || is_listed(*core_->policies, shape.name)) continue;
    advice.stampedes.push_back({.pattern = shape.name,
                                .stampedes = shape.stampedes,
                                .wasted_recomputes = shape.wasted_recomputes,
                                .recompute = in_milliseconds(shape.recompute),
                                .multiplexed = shape.multiplexed});
  }
  keep_the_worst(advice.stampedes,
                 [](const auto& item) { return std::pair(item.wasted_recomputes, item.stampedes); });

  for (const auto& policy : core_->caches.policies()) {
    const config::Cache& cache = policy->cache;
    if (policy->fills_after_wait > 0) {
      advice.short_waits.push_back({.cache = cache.name,
                                    .wait = cache.wait,
                                    .recompute = in_milliseconds(policy->longest_recompute),
                                    .late_fills = policy->fills_after_wait});
    }
    if (policy->holds_cut_short > 0) advice.cut_short.push_back({cache.name, policy->holds_cut_short});
  }
  keep_the_worst(advice.short_waits, &Advice::ShortWait::late_fills);
  keep_the_worst(advice.cut_short, &Advice::CutShort::holds);
  return advice;
}

std::optional<std::string_view> Engine::flush_first() const {
  if (core_->policies->caches().empty()) return std::nullopt;
  return cache::Records::kPattern;
}

void Engine::flushed(std::optional<int> db) {
  core_->caches.flushed(db);
  core_->plain.end_all_holds();
}

naming::Resolver& Engine::resolver() { return core_->caches.resolver(); }

}  // namespace respite::dispatch
