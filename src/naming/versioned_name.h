#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "config/settings.h"
#include "naming/versions.h"
#include "pattern/pattern.h"

// How the name of a key in a namespace carries that namespace's version.
namespace respite::naming {

// A suffix without braces, so that a key's hash tag stays what it was.
inline constexpr std::string_view kVersionMark = ":__respite__:";
inline constexpr size_t kSuffixLength = kVersionMark.size() + Versions::kLength;

inline std::string with_version(std::string_view name, std::string_view version) {
  std::string real;
  real.reserve(name.size() + kSuffixLength);
  real.append(name).append(kVersionMark).append(version);
  return real;
}

inline bool is_versioned(const config::Cache* cache) {
  return cache != nullptr && !cache->name_space.empty();
}

inline std::string namespace_of(const config::Cache& cache, std::string_view name) {
  return pattern::expand(cache.name_space, cache.match, name);
}

}  // namespace respite::naming
