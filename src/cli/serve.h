#pragma once

#include "config/load.h"
#include "config/settings.h"

namespace respite::cli {

// Runs the proxy until it is told to stop, and returns the exit status. Logging is already set up.
// `settings` came from `source`, which reloads read again.
int serve(const config::Source& source, const config::Settings& settings);

}  // namespace respite::cli
