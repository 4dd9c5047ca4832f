#include "naming/resolver.h"

#include <algorithm>
#include <utility>

#include "command/spec.h"
#include "config/policies.h"
#include "config/values.h"
#include "lifetime/calendar.h"
#include "naming/open_misses.h"
#include "naming/versioned_name.h"
#include "naming/versions.h"
#include "pattern/pattern.h"
#include "resp/writer.h"

namespace respite::naming {
namespace {

std::chrono::milliseconds longest_life(const config::Cache* cache) {
  const config::Duration none{0};
  return std::max(cache->ttl.value_or(none), cache->max_age.value_or(none)) + cache->stale_for.value_or(none);
}

}  // namespace

Resolver::Resolver(net::Loop& loop, upstream::Router& router, std::string prefix,
                   std::shared_ptr<const config::Policies> policies)
    : loop_(loop),
      versions_(std::make_unique<Versions>(loop, router, std::move(prefix))),
      misses_(std::make_unique<OpenMisses>()) {
  reload(std::move(policies));
}

Resolver::~Resolver() = default;

void Resolver::reload(std::shared_ptr<const config::Policies> policies) {
  policies_ = std::move(policies);
  by_lifetime_.clear();
  for (const config::Cache& cache : policies_->caches()) {
    if (is_versioned(&cache)) by_lifetime_.push_back(&cache);
  }
  std::ranges::stable_sort(by_lifetime_, std::greater(), longest_life);
  std::vector<std::string> forms;
  forms.reserve(by_lifetime_.size());
  for (const config::Cache* cache : by_lifetime_) forms.push_back(cache->name_space);
  namespace_forms_ = std::make_unique<pattern::Set>(forms);
}

bool Resolver::ready(const command::Request& request, const Resume& resume) {
  if (!has_namespaces()) return true;
  Namespaces needed;
  std::string storage;
  for (const uint32_t position : request.keys) {
    const auto [name, cache] = fill_in_date(request.args[position], loop_.wall(), storage);
    if (is_versioned(cache)) needed.push_back(namespace_of(*cache, name));
  }
  return have_versions(needed, resume);
}

bool Resolver::have_versions(Namespaces& namespaces, const Resume& resume) {
  std::ranges::sort(namespaces);
  namespaces.erase(std::ranges::unique(namespaces).begin(), namespaces.end());
  size_t bytes = 0;
  const std::string* last_fetched = nullptr;
  for (const std::string& name_space : namespaces) {
    // More would push each other out of the table, and the command would never be ready.
    bytes += Versions::cost(name_space);
    if (bytes > Versions::kMaxBytes / 2) break;
    if (versions_->ready(name_space)) continue;
    // Several caches may share a namespace. None has it if a reload has just removed it.
    const size_t longest = namespace_forms_->first_match(name_space);
    if (longest == pattern::Set::kNoMatch) continue;
    versions_->fetch(name_space, longest_life(by_lifetime_[longest]));
    last_fetched = &name_space;
  }
  if (last_fetched != nullptr) versions_->wait(*last_fetched, resume);
  return last_fetched == nullptr;
}

command::Request Resolver::rename(const command::Request& request, std::chrono::system_clock::time_point wall,
                                  Renamed& renamed) {
  command::Request real = request;
  for (const uint32_t position : request.keys) {
    std::string changed;
    const auto [name, cache] = fill_in_date(request.args[position], wall, changed);
    if (is_versioned(cache)) {
      const Versions::Lookup found = versions_->get(namespace_of(*cache, name));
      renamed.error = found.error;
      if (!found.error.empty()) return request;
      changed = with_version(name, found.version);
    }
    if (changed.empty()) continue;
    if (renamed.words.empty()) {
      renamed.words.assign(request.args.begin(), request.args.end());
      renamed.names.reserve(request.keys.size());
      real.args = {renamed.words.data(), renamed.words.size()};
    }
    renamed.words[position] = renamed.names.emplace_back(std::move(changed));
  }
  return real;
}

bool Resolver::is_alias(std::string_view name) const {
  return is_versioned(policies_->match(name).cache) || dated(name, loop_.wall()) != name;
}

std::string Resolver::dated(std::string_view name, std::chrono::system_clock::time_point wall) const {
  std::string storage;
  return std::string(fill_in_date(name, wall, storage).name);
}

Resolver::Dated Resolver::fill_in_date(std::string_view name, std::chrono::system_clock::time_point wall,
                                       std::string& storage) const {
  const config::Cache* cache = policies_->match(name).cache;
  if (cache == nullptr || !cache->daily) return {name, cache};
  const std::string_view word = pattern::capture(cache->match, name, "date").value();
  const auto date = lifetime::Calendar(*cache->daily).resolve(word, wall);
  if (!date) return {name, cache};
  const auto start = static_cast<size_t>(word.data() - name.data());
  storage.reserve(name.size() + date->size());
  storage.assign(name, 0, start).append(*date).append(name, start + word.size());
  return {storage, policies_->match(storage).cache};
}

std::string_view Resolver::unversioned(std::string_view real) const {
  return versioned_cache_of(real) != nullptr ? real.substr(0, real.size() - kSuffixLength) : real;
}

const config::Cache* Resolver::cache_of(std::string_view real) const {
  const config::Cache* versioned = versioned_cache_of(real);
  return versioned != nullptr ? versioned : policies_->match(real).cache;
}

const config::Cache* Resolver::versioned_cache_of(std::string_view real) const {
  if (!has_namespaces() || real.size() < kSuffixLength) return nullptr;
  const std::string_view name = real.substr(0, real.size() - kSuffixLength);
  if (!real.substr(name.size()).starts_with(kVersionMark)) return nullptr;
  const config::Cache* cache = policies_->match(name).cache;
  return is_versioned(cache) ? cache : nullptr;
}

void Resolver::missed(int db, std::string_view name, std::string_view real) {
  if (const config::Cache* cache = cache_of(real)) misses_->add(db, name, real, loop_.now(), cache->lease);
}

std::optional<Resolver::LateFill> Resolver::judge_fill(int db, std::string_view name, std::string_view real) {
  std::optional<std::string> former = misses_->answer(db, name, real, loop_.now());
  if (!former) return std::nullopt;
  const config::Cache* cache = cache_of(real);
  if (former->empty() && cache != nullptr && cache->daily) {
    former = dated(name, loop_.wall() - cache->lease);
    if (former == real) return std::nullopt;
  }
  const bool same_day = former->empty() || unversioned(*former) == unversioned(real);
  return LateFill{.former = std::move(*former), .deletes = same_day};
}

void Resolver::invalidate(std::string_view name_space, std::function<void(std::string_view frame)> done) {
  if (namespace_forms_->first_match(name_space) != pattern::Set::kNoMatch) {
    return versions_->invalidate(name_space, std::move(done));
  }
  std::string configured;
  for (const config::Cache* cache : by_lifetime_) {
    configured += (configured.empty() ? "" : ", ") + config::quote(cache->name_space);
  }
  done(resp::error_frame("ERR respite: no such namespace; " +
                         (configured.empty() ? "no entry of caches has a namespace setting"
                                             : "it must have the form of " + configured)));
}

void Resolver::flushed() { versions_->distrust_all(); }

}  // namespace respite::naming
