#pragma once

#include "config/settings.h"

namespace respite::cli {

// Makes spdlog's default logger write to standard error, one line per message, whatever bytes it holds.
void start_logging(config::LogFormat format, config::LogLevel level);

void set_log_level(config::LogLevel level);

}  // namespace respite::cli
