#include <algorithm>
#include <span>
#include <utility>

#include "config/policies.h"
#include "naming/resolver.h"
#include "naming/versioned_name.h"

// What a Resolver says of keys that were named earlier, perhaps under another version.
namespace respite::naming {
namespace {

// Namespaces that are invalidated all the time must not keep a caller waiting for ever.
constexpr int kMaxAttempts = 8;

// As many names as can have their versions at hand together.
std::span<const std::string> first_page(std::span<const std::string> names) {
  size_t count = 0;
  for (size_t bytes = 0; count < names.size() && bytes < Versions::kMaxBytes / 8; ++count) {
    bytes += Versions::cost(names[count]);
  }
  return names.first(count);
}

}  // namespace

void Resolver::present(std::vector<std::string> real_names, Presented done) {
  keep_trying([this, reals = std::move(real_names), done = std::move(done),
               shown = std::vector<std::string>(), seen = size_t{0},
               attempts = 0](const Resume& resume) mutable {
    for (; seen < reals.size(); attempts = 0) {
      const auto page = first_page(std::span(reals).subspan(seen));
      Namespaces needed;
      for (const std::string& real : page) add_namespace_of(real, needed);
      if (++attempts < kMaxAttempts && !have_versions(needed, resume)) return false;
      for (const std::string& name_space : needed) {
        const std::string error(versions_->error(name_space));
        if (error.empty()) continue;
        done({}, error);
        return true;
      }
      for (const std::string& real : page) {
        if (current(real) == real) shown.emplace_back(unversioned(real));
      }
      seen += page.size();
    }
    done(shown, {});
    return true;
  });
}

void Resolver::when_versions_known(const std::vector<std::string>& names, std::function<void()> done) {
  Namespaces needed;
  for (const std::string& name : names) add_namespace_of(name, needed);
  keep_trying(
      [this, needed = std::move(needed), done = std::move(done), attempts = 0](const Resume& resume) mutable {
        if (++attempts < kMaxAttempts && !have_versions(needed, resume)) return false;
        done();
        return true;
      });
}

std::optional<std::string> Resolver::current(std::string_view name) {
  const config::Cache* cache = cache_of(name);
  if (!is_versioned(cache)) return std::string(name);
  const std::string_view version = versions_->known(namespace_of(*cache, unversioned(name)));
  if (version.empty()) return std::nullopt;
  return with_version(unversioned(name), version);
}

void Resolver::add_namespace_of(std::string_view name, Namespaces& namespaces) const {
  const config::Cache* cache = cache_of(name);
  if (is_versioned(cache)) namespaces.push_back(namespace_of(*cache, unversioned(name)));
}

void Resolver::keep_trying(std::function<bool(const Resume& resume)> attempt) {
  const auto place = waiting_.insert(waiting_.end(), std::make_shared<std::function<void()>>());
  const auto again = *place;
  *again = [this, place, attempt = std::move(attempt)] {
    if (attempt(*place)) waiting_.erase(place);
  };
  (*again)();
}

}  // namespace respite::naming
