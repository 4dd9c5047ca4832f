#pragma once

#include <string>
#include <vector>

#include "config/settings.h"

namespace respite::cli {

using Words = std::vector<std::string>;

// The text of the last reply, or what went wrong.
struct SidecarAnswer {
  bool ok = false;
  std::string text;
};

// Connects to the running proxy that `settings` describe, authenticates as its clients must, and sends the
// commands one after another, stopping at the first error.
SidecarAnswer ask_sidecar(const config::Settings& settings, std::vector<Words> commands);

}  // namespace respite::cli
