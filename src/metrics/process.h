#pragma once

#include <optional>

namespace respite::metrics {

// What Linux says about this process. A figure from /proc is absent when no file descriptor is left.
struct Process {
  double cpu_seconds = 0;
  double start_time_seconds = 0;
  double max_fds = 0;
  std::optional<double> open_fds;
  std::optional<double> resident_bytes;
  std::optional<double> virtual_bytes;
};

Process read_process();

}  // namespace respite::metrics
