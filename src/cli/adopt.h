#pragma once

#include <string>

#include "config/settings.h"

namespace respite::cli {

struct AdoptOptions {
  std::string pattern;
  int db = 0;
  bool apply = false;
  bool undo = false;
};

// Runs `respite adopt`, straight against the upstream, and returns the exit status.
int adopt(const config::Settings& settings, const AdoptOptions& options);

}  // namespace respite::cli
