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

}  // namespace

Engine::Engine(net::Loop& loop, upstream::Router& router, const command::Table& /*table*/,
               const prefix::Prefix& prefix, prefix::Scripts& scripts, metrics::Registry& registry,
               const config::Settings& /*settings*/, std::shared_ptr<const config::Policies> policies)
    : core_(std::make_unique<Core>(loop, cache::Wire{router, prefix, scripts}, registry,
                                   std::move(policies))) {}

Engine::~Engine() = default;

void Engine::reload(std::shared_ptr<const config::Policies> policies) {
  core_->plain.reload(*policies);
  core_->resolver.reload(policies);
  core_->policies = std::move(policies);
}

void Engine::drain() { core_->plain.drain(); }

bool Engine::is_idle() const { return true; }

Advice Engine::advice() const {
  Advice advice;
  for (const auto& shape : core_->plain.shapes().all()) {
    if (shape.stampedes == 0) continue;
    advice.stampedes.push_back({.pattern = shape.name,
                                .stampedes = shape.stampedes,
                                .wasted_recomputes = shape.wasted_recomputes,
                                .recompute = in_milliseconds(shape.recompute),
                                .multiplexed = shape.multiplexed});
  }
  keep_the_worst(advice.stampedes,
                 [](const auto& item) { return std::pair(item.wasted_recomputes, item.stampedes); });
  return advice;
}

std::optional<std::string_view> Engine::flush_first() const { return std::nullopt; }

void Engine::flushed(std::optional<int> /*db*/) {
  core_->resolver.flushed();
  core_->plain.end_all_holds();
}

std::optional<std::string> Engine::present(int /*db*/, std::string_view stored_key) {
  const auto bare = core_->wire.prefix.bare(stored_key);
  const auto shown = bare ? core_->resolver.present(*bare) : std::nullopt;
  return shown ? std::optional<std::string>(*shown) : std::nullopt;
}

naming::Resolver& Engine::resolver() { return core_->resolver; }

}  // namespace respite::dispatch
