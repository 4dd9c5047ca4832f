#include "config/policies.h"

namespace respite::config {
namespace {

std::vector<std::string> patterns_by_priority(const Settings& settings) {
  std::vector<std::string> patterns = settings.untouched;
  for (const Cache& cache : settings.caches) patterns.push_back(cache.match);
  return patterns;
}

}  // namespace

Policies::Policies(const Settings& settings)
    : patterns_(patterns_by_priority(settings)),
      untouched_count_(settings.untouched.size()),
      caches_(settings.caches),
      probes_(settings.probes),
      wait_(settings.wait),
      keep_ttl_(settings.keep_ttl) {}

}  // namespace respite::config
