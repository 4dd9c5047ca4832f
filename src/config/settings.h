#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "net/address.h"

// The settings as plain values, with their defaults. docs/settings.md says what each one means.
// What `config::load` returns is valid and free of contradictions; nothing else needs to check again.
namespace respite::config {

using net::Address;
using Duration = std::chrono::milliseconds;

inline constexpr size_t kMiB = size_t{1} << 20;

enum class Topology : uint8_t { kStandalone, kSentinel, kCluster };
enum class ClientAuth : uint8_t { kAuto, kNone };
enum class LogLevel : uint8_t { kDebug, kInfo, kWarn, kError };
enum class LogFormat : uint8_t { kText, kJson };
enum class OnOutage : uint8_t { kError, kMiss, kStale };

// An empty text means "not set", here and below.
struct Tls {
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
  std::string server_name;
};

struct Upstream {
  // These come from `upstream.url`.
  Topology topology = Topology::kStandalone;
  std::vector<Address> addresses{{.host = "127.0.0.1", .port = 6379}};  // the server, Sentinels or seeds
  std::string primary_name;                                             // what the Sentinels call it
  bool use_tls = false;
  std::string user;
  std::string password;

  std::string password_file;  // never set together with `password`; see `read_password_file`
  std::string sentinel_user;
  std::string sentinel_password_file;
  Duration timeout = std::chrono::seconds(5);
  Tls tls;

  [[nodiscard]] bool has_password() const { return !password.empty() || !password_file.empty(); }
};

struct Clients {
  ClientAuth auth = ClientAuth::kAuto;
  std::string password_file;  // instead of the upstream's credentials
};

struct Limits {
  size_t clients = 16384;
  size_t request = 128 * kMiB;
  size_t client_buffer = 128 * kMiB;
  size_t buffers = 512 * kMiB;
  size_t dedicated = 1024;
  size_t local = 32 * kMiB;
};

struct Daily {
  std::string zone;               // one that cctz can load
  std::string format = "%Y%m%d";  // for cctz; it names one day, and reads back as that day
  std::chrono::minutes starts_at{0};
  Duration grace{0};

  bool operator==(const Daily&) const = default;
};

struct Cache {
  std::string match;   // see pattern/pattern.h
  std::string name;    // the metrics label; `match` unless given. Several caches may share one.
  Duration wait{500};  // the top-level `wait` unless given
  Duration lease = std::chrono::seconds(10);
  std::optional<Duration> ttl;
  std::optional<Duration> max_age;
  double jitter = 0;  // a share, at least 0 and below 1
  std::optional<Duration> refresh_before;
  std::optional<Duration> stale_for;
  bool local = false;
  bool hold_pipeline = false;
  std::optional<double> recompute_rate;  // a second, above 0
  OnOutage on_outage = OnOutage::kError;
  std::optional<std::string> fallback;
  std::optional<Daily> daily;  // `match` then has a {date}
  std::string version_field;   // a JSON pointer that starts with a slash
  std::optional<Duration> delete_again_after;
  std::string name_space;  // the setting `namespace`; its {names} are among those of `match`
};

struct Settings {
  std::string environment;
  std::vector<Address> listen{{.host = "127.0.0.1", .port = 6380}};
  Address admin{.host = "127.0.0.1", .port = 9379};
  Upstream upstream;
  Clients clients;
  LogFormat log_format = LogFormat::kText;
  std::vector<std::string> allow;  // "COMMAND" or "COMMAND SUBCOMMAND", in upper case
  Limits limits;
  Duration shutdown_delay{0};

  // A reload changes only these.
  LogLevel log_level = LogLevel::kInfo;
  bool keep_ttl = true;
  Duration wait{500};
  std::vector<std::string> untouched;
  std::vector<Cache> caches;
  std::vector<std::string> probes;

  [[nodiscard]] bool clients_must_authenticate() const {
    return clients.auth != ClientAuth::kNone && (upstream.has_password() || !clients.password_file.empty());
  }
};

}  // namespace respite::config
