#include "naming/resolver.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "command/spec.h"
#include "config/policies.h"
#include "config/values.h"
#include "lifetime/calendar.h"
#include "naming/open_misses.h"
#include "naming/versions.h"
#include "pattern/pattern.h"
#include "resp/writer.h"

namespace respite::naming {
namespace {

// A suffix without braces, so that a key's hash tag stays what it was.
constexpr std::string_view kVersionMark = ":__respite__:";
constexpr size_t kSuffixLength = kVersionMark.size() + Versions::kLength;
// Namespaces that are invalidated all the time must not keep a caller waiting for ever.
constexpr int kMaxAttempts = 8;

std::string with_version(std::string_view name, std::string_view version) {
  std::string real;
  real.reserve(name.size() + kSuffixLength);
  real.append(name).append(kVersionMark).append(version);
  return real;
}

bool is_versioned(const config::Cache* cache) { return cache != nullptr && !cache->name_space.empty(); }

std::string namespace_of(const config::Cache& cache, std::string_view name) {
  return pattern::expand(cache.name_space, cache.match, name);
}

std::chrono::milliseconds longest_life(const config::Cache& cache) {
  const config::Duration none{0};
  return std::max(cache.ttl.value_or(none), cache.max_age.value_or(none)) + cache.stale_for.value_or(none);
}

// A `namespace` setting is plain text apart from its {names}.
std::string as_pattern(std::string_view name_space) {
  std::string pattern;
  size_t done = 0;
  for (const std::string_view name : pattern::capture_names(name_space)) {
    const auto start = static_cast<size_t>(name.data() - name_space.data()) - 1;
    pattern += pattern::escape(name_space.substr(done, start - done));
    pattern += name_space.substr(start, name.size() + 2);
    done = start + name.size() + 2;
  }
  return pattern + pattern::escape(name_space.substr(done));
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
  has_namespaces_ = std::ranges::any_of(policies_->caches(), [](const auto& c) { return is_versioned(&c); });
}

Resolver::Need::Need(const config::Cache& cache, std::string_view key)
    : name_space(namespace_of(cache, key)), lifetime(longest_life(cache)) {}

bool Resolver::ready(const command::Request& request, const Resume& resume) {
  if (!has_namespaces_) return true;
  Needs needs;
  std::string storage;
  for (const uint32_t position : request.keys) {
    const auto [name, cache] = fill_in_date(request.args[position], loop_.wall(), storage);
    if (is_versioned(cache)) needs.emplace_back(*cache, name);
  }
  return have_versions(needs, resume);
}

void Resolver::when_versions_known(const std::vector<std::string>& real_names, std::function<void()> done) {
  Needs needs;
  for (const std::string_view real : real_names) {
    if (const std::string_view name = unversioned(real); name != real)
      needs.emplace_back(*cache_of(real), name);
  }

  const auto place = waiting_.insert(waiting_.end(), std::make_shared<std::function<void()>>());
  const auto attempt = *place;
  *attempt = [this, place, needs = std::move(needs), done = std::move(done), attempts = 0]() mutable {
    if (++attempts < kMaxAttempts && !have_versions(needs, *place)) return;
    waiting_.erase(place);
    done();
  };
  (*attempt)();
}

bool Resolver::have_versions(Needs& needs, const Resume& resume) {
  if (needs.size() > 1) {
    std::ranges::sort(needs, std::greater(),
                      [](const Need& need) { return std::tie(need.name_space, need.lifetime); });
    needs.erase(std::ranges::unique(needs, {}, &Need::name_space).begin(), needs.end());
  }
  size_t bytes = 0;
  const Need* last_fetched = nullptr;
  for (const Need& need : needs) {
    // More would push each other out of the table, and the command would never be ready.
    bytes += Versions::cost(need.name_space);
    if (bytes > Versions::kMaxBytes / 2) break;
    if (!versions_->ready(need.name_space, need.lifetime)) last_fetched = &need;
  }
  if (last_fetched != nullptr) versions_->wait(last_fetched->name_space, resume);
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
  if (!has_namespaces_ || real.size() < kSuffixLength) return nullptr;
  const std::string_view name = real.substr(0, real.size() - kSuffixLength);
  if (!real.substr(name.size()).starts_with(kVersionMark)) return nullptr;
  const config::Cache* cache = policies_->match(name).cache;
  return is_versioned(cache) ? cache : nullptr;
}

std::optional<std::string_view> Resolver::present(std::string_view real) {
  if (!has_namespaces_) return real;
  const std::string_view name = unversioned(real);
  if (name == real) return is_versioned(cache_of(real)) ? std::nullopt : std::optional(real);
  return successor(real) ? std::nullopt : std::optional(name);
}

std::optional<std::string> Resolver::successor(std::string_view real) {
  const std::string_view name = unversioned(real);
  if (name == real) return std::nullopt;
  const std::string_view version = versions_->known(namespace_of(*cache_of(real), name));
  if (real.ends_with(version)) return std::nullopt;
  return with_version(name, version);
}

void Resolver::missed(int db, std::string_view name, std::string_view real) {
  if (const config::Cache* cache = cache_of(real)) misses_->add(db, name, real, loop_.now(), cache->lease);
}

std::optional<Resolver::LateFill> Resolver::judge_fill(int db, std::string_view name, std::string_view real) {
  std::optional<std::string> former = misses_->answer(db, name, real, loop_.now());
  if (!former) return std::nullopt;
  const bool same_day = unversioned(*former) == unversioned(real);
  return LateFill{.former = std::move(*former), .deletes = same_day};
}

void Resolver::invalidate(std::string_view name_space, std::function<void(std::string_view frame)> done) {
  std::vector<std::string> patterns;
  std::string configured;
  for (const config::Cache& cache : policies_->caches()) {
    if (!is_versioned(&cache)) continue;
    patterns.push_back(as_pattern(cache.name_space));
    configured += (configured.empty() ? "" : ", ") + config::quote(cache.name_space);
  }
  if (pattern::Set(patterns).first_match(name_space) != pattern::Set::kNoMatch) {
    return versions_->invalidate(name_space, std::move(done));
  }
  done(resp::error_frame("ERR respite: no such namespace; " +
                         (patterns.empty() ? "no entry of caches has a namespace setting"
                                           : "it must have the form of " + configured)));
}

void Resolver::flushed() { versions_->distrust_all(); }

}  // namespace respite::naming
