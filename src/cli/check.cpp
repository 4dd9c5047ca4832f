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

  std::cout << "# Worst-case memory per pod: " << buffers + copy + local + connections + process << "MiB\n"
            << "#   " << buffers << "MiB for requests and replies (limits.buffers)\n"
            << "#   " << copy << "MiB to pass one on, or a larger reply's own size (limits.request)\n";
  if (local > 0) std::cout << "#   " << local << "MiB for local copies (limits.local)\n";
  std::cout << "#   " << connections << "MiB for connections (limits.clients, limits.dedicated)\n"
            << "#   " << process << "MiB for the program and its tables\n";
}

void print_connections(const config::Settings& settings) {
  constexpr size_t kPerDatabase = 3;  // RESP2, RESP3, and one that tracks keys
  const config::Topology topology = settings.upstream.topology;
  const size_t watching = topology == config::Topology::kStandalone ? 1 : 2;
  const size_t dedicated = settings.limits.dedicated;
  std::cout << "# Worst-case Redis connections per pod: " << dedicated + kPerDatabase + watching << "\n"
            << "#   " << dedicated
            << " for WATCH, blocking commands, subscriptions and tracking (limits.dedicated)\n"
            << "#   " << kPerDatabase << " shared by all clients\n"
            << "#   " << watching << " to watch the upstream\n";
  if (topology == config::Topology::kCluster) {
    std::cout << "#   and " << kPerDatabase + 1 << " more for each further primary\n";
  } else {
    std::cout << "#   and " << kPerDatabase << " more for each further database in use\n";
  }
}

}  // namespace

int check(const config::Settings& settings) {
  std::cout << config::describe(settings) << "\n";
  print_memory(settings);
  print_connections(settings);
  // Not errors, since settings are often checked where their secrets are not mounted.
  for (const std::string& problem : file_problems(settings))
    std::cerr << "respite: warning: " << problem << "\n";
  return 0;
}

std::vector<std::string> file_problems(const config::Settings& settings) {
  std::vector<std::string> problems;
  const auto examine = [&](const std::string& setting, const std::string& path, auto read) {
    const std::string error = path.empty() ? "" : read(path).error;
    if (!error.empty()) problems.push_back(config::printable(setting + ": " + error));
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
