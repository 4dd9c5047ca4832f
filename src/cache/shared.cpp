#include "cache/shared.h"

#include "pattern/pattern.h"
#include "resp/writer.h"

namespace respite::cache {

void Shared::reload(std::shared_ptr<const config::Policies> new_policies) {
  policies = std::move(new_policies);
  per_cache.clear();
  for (const config::Cache& cache : policies->caches()) {
    per_cache.push_back(std::make_shared<coalesce::Policy>(cache, registry.cache(cache.name)));
  }
}

void Shared::describe(std::string_view real, std::string_view name, KeyInfo& key) const {
  const config::Cache* cache = resolver.cache_of(real);
  key.policy = cache != nullptr ? per_cache[policies->index_of(*cache)] : nullptr;
  key.real = real;
  key.alias = name != real ? name : std::string_view();
}

lifetime::Target Shared::target_of(const KeyInfo& key) const {
  if (!key.policy) return {};
  const config::Cache& cache = key.policy->cache;
  if (!cache.daily) return {.cache = &cache};
  return {.cache = &cache,
          .date = pattern::capture(cache.match, resolver.unversioned(key.real), "date").value_or("")};
}

lifetime::Context Shared::lifetime_context(lifetime::WallTime wall) {
  return {.wall = wall,
          .random = std::uniform_real_distribution<double>()(random),
          .keep_ttl = policies->keep_ttl()};
}

void Shared::encode(resp::Buffer& out, const lifetime::Step& step, const command::Request& request) const {
  if (step.words.empty()) return wire.encode(out, request);
  resp::write_header(out, '*', step.words.size());
  for (size_t i = 0; i < step.words.size(); ++i) {
    const bool is_key = i >= step.key_position && i < step.key_position + step.key_count;
    resp::write_bulk(out, is_key ? wire.prefix.text() : std::string_view(), step.words[i]);
  }
}

void Shared::count_miss(int db, const KeyInfo& key) {
  ++counters_of(key).misses;
  if (!key.alias.empty()) resolver.missed(db, key.alias, key.real);
}

void find_values(const command::Spec& spec, resp::Value reply, std::vector<resp::Value>& values) {
  values.clear();
  if (spec.id == command::Id::kMGet) {
    for (const resp::Value value : reply) values.push_back(value);
    return;
  }
  values.push_back(reply);
  if (spec.id != command::Id::kHMGet) return;
  for (const resp::Value value : reply) {
    values.front() = value;
    if (!value.is_null()) return;
  }
}

bool is_miss(resp::Value value) { return value.is_null() || (value.is_aggregate() && value.size() == 0); }

}  // namespace respite::cache
