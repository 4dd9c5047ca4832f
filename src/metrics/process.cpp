#include "metrics/process.h"

#include <dirent.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <fstream>

namespace respite::metrics {
namespace {

const std::chrono::duration<double> kStartTime = std::chrono::system_clock::now().time_since_epoch();

std::optional<double> count_open_fds() {
  DIR* folder = opendir("/proc/self/fd");
  if (folder == nullptr) return std::nullopt;
  int count = 0;
  while (const dirent* entry = readdir(folder)) count += entry->d_name[0] != '.' ? 1 : 0;
  closedir(folder);
  return count - 1;  // One was the folder itself.
}

}  // namespace

Process read_process() {
  rlimit fds{};
  getrlimit(RLIMIT_NOFILE, &fds);
  Process process{.cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC,
                  .start_time_seconds = kStartTime.count(),
                  .max_fds = static_cast<double>(fds.rlim_cur),
                  .open_fds = count_open_fds()};

  double virtual_pages = 0;
  double resident_pages = 0;
  if (std::ifstream statm("/proc/self/statm"); statm >> virtual_pages >> resident_pages) {
    process.virtual_bytes = virtual_pages * getpagesize();
    process.resident_bytes = resident_pages * getpagesize();
  }
  return process;
}

}  // namespace respite::metrics
