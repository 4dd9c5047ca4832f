#pragma once

#include <optional>
#include <string>

#include "config/settings.h"

// The commands that talk to a running proxy. Each prints its result, and returns the exit status.
namespace respite::cli {

struct SeedOptions {
  std::string key;
  std::optional<std::string> ttl;
  bool replace = false;
  int db = 0;
};

int status(const config::Settings& settings, bool json);
// The value is all of standard input.
int seed(const config::Settings& settings, const SeedOptions& options);
int invalidate(const config::Settings& settings, const std::string& name_space);

}  // namespace respite::cli
