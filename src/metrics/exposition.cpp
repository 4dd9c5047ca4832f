#include "metrics/exposition.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <limits>
#include <vector>

#include "metrics/process.h"

namespace respite::metrics {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

// Name a family, then add its samples.
class Families {
 public:
  Families& counter(const char* name, const char* help) {
    return start(name, help, prometheus::MetricType::Counter);
  }
  Families& gauge(const char* name, const char* help) {
    return start(name, help, prometheus::MetricType::Gauge);
  }
  Families& histogram(const char* name, const char* help) {
    return start(name, help, prometheus::MetricType::Histogram);
  }

  void add(std::optional<double> value, Labels labels = {}) {
    if (!value) return;
    prometheus::ClientMetric& sample = add_sample(std::move(labels));
    sample.counter.value = sample.gauge.value = *value;
  }

  void add(const Histogram& histogram, Labels labels = {}) {
    auto& sample = add_sample(std::move(labels)).histogram;
    sample.sample_sum = std::chrono::duration<double>(histogram.sum).count();
    for (size_t index = 0; index < histogram.buckets.size(); ++index) {
      sample.sample_count += histogram.buckets[index];
      const double bound = index < Histogram::kBounds.size()
                               ? static_cast<double>(Histogram::kBounds[index]) / 1e6
                               : std::numeric_limits<double>::infinity();
      sample.bucket.push_back({sample.sample_count, bound});
    }
  }

  template <typename T>
  void add_per_cache(const Registry& registry, T CacheCounters::* field) {
    for (const auto& [name, cache] : registry.caches()) add(cache.*field, {{"cache", name}});
  }

  [[nodiscard]] std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  Families& start(const char* name, const char* help, prometheus::MetricType type) {
    families_.push_back({name, help, type});
    return *this;
  }

  prometheus::ClientMetric& add_sample(Labels labels) {
    prometheus::ClientMetric& sample = families_.back().metric.emplace_back();
    sample.label = std::move(labels);
    return sample;
  }

  std::vector<prometheus::MetricFamily> families_;
};

std::optional<double> read(const Gauge& gauge) { return gauge ? std::optional(gauge()) : std::nullopt; }

void add_caches(Families& out, const Registry& registry) {
  out.counter("respite_hits_total", "Keys read that had a value, by where it came from.");
  for (const auto& [name, cache] : registry.caches()) {
    for (size_t from = 0; from < kFromNames.size(); ++from) {
      out.add(cache.hits[from], {{"cache", name}, {"from", kFromNames[from]}});
    }
  }
  out.counter("respite_misses_total", "Keys read that the client was told are missing.")
      .add_per_cache(registry, &CacheCounters::misses);
  out.counter("respite_refreshes_total",
              "Recomputes handed to a client, by why they began and how they ended.");
  for (const auto& [name, cache] : registry.caches()) {
    for (size_t trigger = 0; trigger < kTriggerNames.size(); ++trigger) {
      for (size_t result = 0; result < kResultNames.size(); ++result) {
        out.add(cache.refreshes[trigger][result],
                {{"cache", name}, {"trigger", kTriggerNames[trigger]}, {"result", kResultNames[result]}});
      }
    }
  }
  out.histogram("respite_refresh_duration_seconds", "Time from handing out a miss to its fill.")
      .add_per_cache(registry, &CacheCounters::refresh_duration);
  out.histogram("respite_hold_duration_seconds", "Time that reads were held for a fill.")
      .add_per_cache(registry, &CacheCounters::hold_duration);
  out.counter("respite_hold_timeouts_total", "Holds that ended because the wait ran out.")
      .add_per_cache(registry, &CacheCounters::hold_timeouts);
  out.counter("respite_writes_without_ttl_total", "Writes that left a cache's key with no expiry.")
      .add_per_cache(registry, &CacheCounters::writes_without_ttl);
  out.counter("respite_keepttl_upgrades_total", "SET commands that were sent with KEEPTTL added.")
      .add_per_cache(registry, &CacheCounters::keepttl_upgrades);
  out.counter("respite_outdated_writes_total", "Writes dropped because the key held a newer version.")
      .add_per_cache(registry, &CacheCounters::outdated_writes);
}

// Redis has hundreds of commands and an app uses a few, so each appears when it is first seen.
void add_commands(Families& out, const Registry& registry) {
  out.counter("respite_commands_total", "Commands received from clients.");
  for (const auto& [name, command] : registry.commands()) {
    if (command.calls > 0) out.add(command.calls, {{"command", name}});
  }
  out.counter("respite_refused_total", "Commands refused because they reach past the environment.");
  for (const auto& [name, command] : registry.commands()) {
    if (command.refused > 0) out.add(command.refused, {{"command", name}});
  }
  out.histogram("respite_command_duration_seconds", "Time from reading a command to having its reply.");
  for (const auto& [name, command] : registry.commands()) {
    if (command.duration.count() > 0) out.add(command.duration, {{"command", name}});
  }
  out.counter("respite_errors_total", "Errors that Respite itself gave to clients.");
  for (size_t cause = 0; cause < kCauseNames.size(); ++cause) {
    out.add(registry.errors[cause], {{"cause", kCauseNames[cause]}});
  }
}

void add_state(Families& out, const Registry& registry) {
  out.gauge("respite_probe_state", "1 for the state that a probed key is in, and 0 for the others.");
  for (const auto& [name, current] : registry.probes) {
    for (size_t state = 0; state < kProbeStateNames.size(); ++state) {
      out.add(state == static_cast<size_t>(current), {{"probe", name}, {"state", kProbeStateNames[state]}});
    }
  }
  out.gauge("respite_upstream_up", "Whether Redis is answering.").add(read(registry.upstream_up));
  out.histogram("respite_upstream_latency_seconds", "Time from writing to Redis to its first reply.")
      .add(registry.upstream_latency);
  out.gauge("respite_clients", "Open client connections.").add(read(registry.clients));
  out.gauge("respite_limit_used", "How much of a limit is in use, in bytes or connections.");
  for (const auto& [name, limit] : registry.limits) out.add(read(limit.used), {{"limit", name}});
  out.gauge("respite_limit_capacity", "What a limit is set to, in bytes or connections.");
  for (const auto& [name, limit] : registry.limits) out.add(limit.capacity, {{"limit", name}});
  out.gauge("respite_config_hash", "A hash of the running settings.").add(registry.config_hash);
  out.gauge("respite_config_last_reload_successful", "Whether the settings file was valid when last read.")
      .add(registry.last_reload_successful);
  out.gauge("respite_build_info", "Always 1, with the version as a label.")
      .add(1, {{"version", RESPITE_VERSION}});
}

void add_process(Families& out, const Process& process) {
  out.counter("process_cpu_seconds_total", "User and system CPU time, in seconds.").add(process.cpu_seconds);
  out.gauge("process_resident_memory_bytes", "Resident memory, in bytes.").add(process.resident_bytes);
  out.gauge("process_virtual_memory_bytes", "Virtual memory, in bytes.").add(process.virtual_bytes);
  out.gauge("process_open_fds", "Open file descriptors.").add(process.open_fds);
  out.gauge("process_max_fds", "The limit on open file descriptors.").add(process.max_fds);
  out.gauge("process_start_time_seconds", "When the process started, in Unix time.")
      .add(process.start_time_seconds);
}

}  // namespace

std::string expose(const Registry& registry) {
  Families out;
  add_caches(out, registry);
  add_commands(out, registry);
  add_state(out, registry);
  add_process(out, read_process());
  return out.text();
}

}  // namespace respite::metrics
