#include "naming/resolver.h"

#include <algorithm>
#include <unordered_set>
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

bool Resolver::renames(const config::Cache& cache) { return cache.daily || is_versioned(&cache); }

bool Resolver::ready(const command::Request& request, const Resume& resume) {
  if (!has_namespaces_) return true;
  const auto wall = std::chrono::system_clock::now();
  std::vector<std::string> names;
  names.reserve(request.keys.size());
  for (const uint32_t position : request.keys) names.push_back(dated(request.args[position], wall));
  return have_versions(names, resume);
}

void Resolver::when_versions_known(std::vector<std::string> real_names, std::function<void()> done) {
  std::erase_if(real_names, [this](const std::string& real) { return unversioned(real) == real; });
  for (std::string& real : real_names) real.resize(real.size() - kSuffixLength);

  const auto place = waiting_.insert(waiting_.end(), std::make_shared<std::function<void()>>());
  const auto attempt = *place;
  *attempt = [this, place, names = std::move(real_names), done = std::move(done), attempts = 0]() mutable {
    if (++attempts < kMaxAttempts && !have_versions(names, *place)) return;
    waiting_.erase(place);
    done();
  };
  (*attempt)();
}

bool Resolver::have_versions(const std::vector<std::string>& names, const Resume& resume) {
  std::unordered_set<std::string> seen;
  size_t bytes = 0;
  const std::string* last_fetched = nullptr;
  for (const std::string_view name : names) {
    const config::Cache* cache = policies_->match(name).cache;
    if (!is_versioned(cache)) continue;
    const auto [name_space, is_new] = seen.insert(namespace_of(*cache, name));
    if (!is_new) continue;
    // More would push each other out of the table, and the command would never be ready.
    bytes += Versions::cost(*name_space);
    if (bytes > Versions::kMaxBytes / 2) break;
    if (!versions_->ready(*name_space, longest_life(*cache))) last_fetched = &*name_space;
  }
  if (last_fetched != nullptr) versions_->wait(*last_fetched, resume);
  return last_fetched == nullptr;
}

Renamed Resolver::rename(const command::Request& request, std::chrono::system_clock::time_point wall) {
  std::vector<std::string_view> words(request.args.begin(), request.args.end());
  std::vector<std::string> names;
  names.reserve(request.keys.size());
  for (const uint32_t position : request.keys) {
    std::string& name = names.emplace_back(dated(words[position], wall));
    if (const config::Cache* cache = policies_->match(name).cache; is_versioned(cache)) {
      const Versions::Lookup found = versions_->get(namespace_of(*cache, name));
      if (!found.error.empty()) return {.error = std::string(found.error)};
      name = with_version(name, found.version);
    }
    words[position] = name;
  }
  return {.args = resp::OwnedArgs(words)};
}

bool Resolver::is_alias(std::string_view name) const {
  return is_versioned(policies_->match(name).cache) || dated(name, std::chrono::system_clock::now()) != name;
}

std::string Resolver::dated(std::string_view name, std::chrono::system_clock::time_point wall) const {
  std::string result(name);
  const config::Cache* cache = policies_->match(name).cache;
  if (cache == nullptr || !cache->daily) return result;
  const std::string_view word = pattern::capture(cache->match, name, "date").value();
  if (const auto date = lifetime::Calendar(*cache->daily).resolve(word, wall)) {
    result.replace(static_cast<size_t>(word.data() - name.data()), word.size(), *date);
  }
  return result;
}

std::string_view Resolver::unversioned(std::string_view real) const {
  if (!has_namespaces_ || real.size() < kSuffixLength) return real;
  const std::string_view name = real.substr(0, real.size() - kSuffixLength);
  const bool has_version =
      real.substr(name.size()).starts_with(kVersionMark) && is_versioned(policies_->match(name).cache);
  return has_version ? name : real;
}

const config::Cache* Resolver::cache_of(std::string_view real) const {
  return policies_->match(unversioned(real)).cache;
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
