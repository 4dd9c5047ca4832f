#pragma once

#include "config/settings.h"

namespace respite::cli {

// Makes spdlog's default logger write to standard error, one line per message, whatever bytes it holds.
// A thread does the writing, and drops the oldest lines while nobody takes them.
void start_logging(config::LogFormat format, config::LogLevel level);

void set_log_level(config::LogLevel level);

// Writes the lines that are left. If nobody takes them, it ends the process with `exit_status` instead.
void stop_logging(int exit_status);

}  // namespace respite::cli
