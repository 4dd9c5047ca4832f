#include <algorithm>
#include <utility>

#include "config/policies.h"
#include "naming/resolver.h"
#include "naming/versioned_name.h"
#include "resp/writer.h"

// What a Resolver says of keys that were named earlier, perhaps under another version.
namespace respite::naming {
namespace {

// Namespaces that are invalidated all the time must not keep a caller waiting for ever.
constexpr int kMaxAttempts = 8;

// How many of the last names can have their versions at hand together.
size_t last_page_size(const std::vector<std::string>& names) {
  size_t count = 0;
  for (size_t bytes = 0; count < names.size() && bytes < Versions::kMaxBytes / 8; ++count) {
    bytes += Versions::cost(names[names.size() - 1 - count]);
  }
  return count;
}

}  // namespace

// Each key is settled as soon as its version is known, since a version may be known only for a moment.
void Resolver::present(std::vector<std::string> real_names, Presented done) {
  keep_trying([this, left = std::move(real_names), done = std::move(done),
               shown = std::vector<std::string>()](const Resume& resume) mutable {
    std::string error;
    while (!left.empty() && error.empty()) {
      Namespaces needed;
      const auto settle = [&](const std::string& real) {
        if (unversioned(real) == real && is_versioned(cache_of(real))) return true;
        const std::optional<std::string> now = current(real);
        if (now == real) shown.emplace_back(unversioned(real));
        if (!now) add_namespace_of(real, needed);
        if (!now && error.empty()) error = versions_->error(needed.back());
        return now.has_value();
      };
      left.erase(
          std::remove_if(left.end() - static_cast<ptrdiff_t>(last_page_size(left)), left.end(), settle),
          left.end());
      if (needed.empty() || !error.empty()) continue;
      if (!have_versions(needed, resume)) return false;
      error = resp::error_frame("ERR respite: a key's namespace is too long");
    }
    done(shown, error);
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
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the call may erase the list's own pointer
  const auto again = *place;
  *again = [this, place, attempt = std::move(attempt)] {
    if (attempt(*place)) waiting_.erase(place);
  };
  (*again)();
}

}  // namespace respite::naming
