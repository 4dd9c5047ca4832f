#include "cli/check.h"

#include <algorithm>
#include <iostream>

#include "config/describe.h"
#include "config/files.h"
#include "config/text.h"

namespace respite::cli {
namespace {

// Allowances for what no setting bounds. The tables each have a fixed cap, and the first figure covers their
// sum.
constexpr size_t kProcessAndTablesBytes = 92 * config::kMiB;
constexpr size_t kClientBytes = size_t{12} * 1024;
constexpr size_t kTlsConnectionBytes = size_t{64} * 1024;
constexpr size_t kLargestTlsFile = 16 * config::kMiB;

size_t in_mebibytes(size_t bytes) { return (bytes + config::kMiB - 1) / config::kMiB; }

void print_memory(const config::Settings& settings) {
  const config::Limits& limits = settings.limits;
  const size_t process = in_mebibytes(kProcessAndTablesBytes);
  const size_t buffers = in_mebibytes(limits.buffers);
  // Buffers can be full when a request is copied from one to the next.
  const size_t copy = in_mebibytes(limits.request);
  const size_t connections =
      in_mebibytes(limits.clients * kClientBytes +
                   limits.dedicated * (settings.upstream.use_tls ? kTlsConnectionBytes : kClientBytes));
  const size_t local =
      std::ranges::any_of(settings.caches, &config::Cache::local) ? in_mebibytes(limits.local) : 0;

  std::println(std::cout, "# Worst-case memory per pod: {}MiB",
               buffers + copy + local + connections + process);
  std::println(std::cout, "#   {}MiB for requests and replies (limits.buffers)", buffers);
  std::println(std::cout, "#   {}MiB to pass one on, or a larger reply's own size (limits.request)", copy);
  if (local > 0) std::println(std::cout, "#   {}MiB for local copies (limits.local)", local);
  std::println(std::cout, "#   {}MiB for connections (limits.clients, limits.dedicated)", connections);
  std::println(std::cout, "#   {}MiB for the program and its tables", process);
}

void print_connections(const config::Settings& settings) {
  constexpr size_t kPerDatabase = 3;  // RESP2, RESP3, and one that tracks keys
  const config::Topology topology = settings.upstream.topology;
  const size_t watching = topology == config::Topology::kStandalone ? 1 : 2;
  const size_t dedicated = settings.limits.dedicated;
  std::println(std::cout, "# Worst-case Redis connections per pod: {}", dedicated + kPerDatabase + watching);
  std::println(std::cout,
               "#   {} for WATCH, blocking commands, subscriptions and tracking (limits.dedicated)",
               dedicated);
  std::println(std::cout, "#   {} shared by all clients", kPerDatabase);
  std::println(std::cout, "#   {} to watch the upstream", watching);
  if (topology == config::Topology::kCluster) {
    std::println(std::cout, "#   and {} more for each further primary", kPerDatabase + 1);
  } else {
    std::println(std::cout, "#   and {} more for each further database in use", kPerDatabase);
  }
}

}  // namespace

int check(const config::Settings& settings) {
  std::println(std::cout, "{}", config::describe(settings));
  print_memory(settings);
  print_connections(settings);
  // Not errors, since settings are often checked where their secrets are not mounted.
  for (const std::string& problem : file_problems(settings))
    std::println(std::cerr, "respite: warning: {}", problem);
  return 0;
}

std::vector<std::string> file_problems(const config::Settings& settings) {
  std::vector<std::string> problems;
  const auto examine = [&](const std::string& setting, const std::string& path, auto read) {
    if (path.empty()) return;
    const config::FileText file = read(path);
    if (!file) problems.push_back(config::printable(setting + ": " + file.error()));
  };
  const auto read_tls_file = [](const std::string& path) { return config::read_file(path, kLargestTlsFile); };
  const config::Upstream& upstream = settings.upstream;
  examine("upstream.password_file", upstream.password_file, config::read_password_file);
  examine("upstream.sentinel_password_file", upstream.sentinel_password_file, config::read_password_file);
  examine("upstream.tls.ca_file", upstream.tls.ca_file, read_tls_file);
  examine("upstream.tls.cert_file", upstream.tls.cert_file, read_tls_file);
  examine("upstream.tls.key_file", upstream.tls.key_file, read_tls_file);
  examine("clients.password_file", settings.clients.password_file, config::read_password_file);
  return problems;
}

}  // namespace respite::cli
