#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/settings.h"
#include "pattern/set.h"

namespace respite::config {

// What applies to one key. An untouched key has no cache.
struct Match {
  bool untouched = false;
  const Cache* cache = nullptr;
};

// The settings that a reload replaces, ready for matching. Hold it by shared_ptr<const Policies> for as long
// as a `Cache` from it is in use. pattern/pattern.h reads the {names} of a key, given `Cache::match`.
class Policies {
 public:
  explicit Policies(const Settings& settings);

  // `key` is bare: it has no environment prefix.
  [[nodiscard]] Match match(std::string_view key) const {
    const size_t index = patterns_.first_match(key);
    if (index == pattern::Set::kNoMatch) return {};
    if (index < untouched_count_) return {.untouched = true};
    return {.cache = &caches_[index - untouched_count_]};
  }

  [[nodiscard]] const std::vector<Cache>& caches() const { return caches_; }
  // The position of one of `caches()`, for tables kept beside them.
  [[nodiscard]] size_t index_of(const Cache& cache) const { return &cache - caches_.data(); }
  [[nodiscard]] const std::vector<std::string>& probes() const { return probes_; }
  [[nodiscard]] Duration wait() const { return wait_; }
  [[nodiscard]] bool keep_ttl() const { return keep_ttl_; }

 private:
  pattern::Set patterns_;  // the untouched ones first, so that they win
  size_t untouched_count_;
  std::vector<Cache> caches_;
  std::vector<std::string> probes_;
  Duration wait_;
  bool keep_ttl_;
};

}  // namespace respite::config
