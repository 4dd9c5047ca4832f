#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "metrics/histogram.h"

namespace respite::metrics {

// The `cache` label of keys that are in no cache.
inline constexpr std::string_view kDefaultCache = "default";

// Each enum is a label, and each `k...Names` holds its values in the same order.
enum class From : uint8_t { kRedis, kLocal, kFill, kStale };
inline constexpr std::array kFromNames = {"redis", "local", "fill", "stale"};

enum class Trigger : uint8_t { kMiss, kEarly };
inline constexpr std::array kTriggerNames = {"miss", "early"};

enum class Result : uint8_t { kFilled, kFailed, kDiscarded };
inline constexpr std::array kResultNames = {"filled", "failed", "discarded"};

enum class ProbeState : uint8_t { kOk, kMissing, kNoExpiry };
inline constexpr std::array kProbeStateNames = {"ok", "missing", "no_expiry"};

// Why Respite itself gave a client an error. Redis's own errors and refused commands are not among them.
enum class Cause : uint8_t { kProtocol, kAuth, kLimit, kNotSent, kMayHaveRun, kRecomputeRate, kInvalidWrite };
inline constexpr std::array kCauseNames = {"protocol",     "auth",           "limit",        "not_sent",
                                           "may_have_run", "recompute_rate", "invalid_write"};

struct CacheCounters {
  void count_hit(From from) { ++hits[std::to_underlying(from)]; }
  void count_refresh(Trigger trigger, Result result) {
    ++refreshes[std::to_underlying(trigger)][std::to_underlying(result)];
  }

  std::array<uint64_t, kFromNames.size()> hits{};
  uint64_t misses = 0;
  std::array<std::array<uint64_t, kResultNames.size()>, kTriggerNames.size()> refreshes{};
  uint64_t hold_timeouts = 0;
  uint64_t writes_without_ttl = 0;
  uint64_t keepttl_upgrades = 0;
  uint64_t outdated_writes = 0;  // lost to a newer `version_field`
  Histogram refresh_duration;
  Histogram hold_duration;
};

struct CommandCounters {
  uint64_t calls = 0;
  uint64_t refused = 0;
  Histogram duration;
};

// Read at scrape time, so it costs nothing in between. Unset, it is left out.
using Gauge = std::function<double()>;

// Every figure that Respite reports, as plain values. It belongs to the event loop and has no locks.
// Names become labels, so pass only configured text and known commands.
class Registry {
 public:
  template <typename T>
  using ByName = std::map<std::string, T, std::less<>>;

  // The references stay valid for the registry's life: look up once, and keep them.
  CacheCounters& cache(std::string_view name) { return caches_[std::string(name)]; }
  CommandCounters& command(std::string_view name) { return commands_[std::string(name)]; }
  [[nodiscard]] const ByName<CacheCounters>& caches() const { return caches_; }
  [[nodiscard]] const ByName<CommandCounters>& commands() const { return commands_; }

  void count_error(Cause cause) { ++errors[std::to_underlying(cause)]; }

  // Reports the setting `limits.NAME` and how much of it is in use. `used` must stay callable while
  // scrapes can come.
  struct Limit {
    size_t capacity = 0;
    Gauge used;
  };
  void watch_limit(std::string_view name, size_t capacity, Gauge used) {
    limits[std::string(name)] = {capacity, std::move(used)};
  }

  std::array<uint64_t, kCauseNames.size()> errors{};
  ByName<Limit> limits;
  ByName<ProbeState> probes;  // erase a probe whose state is not known
  Gauge clients;
  Gauge upstream_up;
  Histogram upstream_latency;  // from writing a batch to Redis until its first reply
  uint64_t config_hash = 0;
  bool last_reload_successful = true;

 private:
  ByName<CacheCounters> caches_;
  ByName<CommandCounters> commands_;
};

}  // namespace respite::metrics
