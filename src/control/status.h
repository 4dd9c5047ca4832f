#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/settings.h"
#include "dispatch/advice.h"
#include "metrics/registry.h"

namespace respite::control {

// What `respite status` reports: one sidecar's figures since it started.
struct Status {
  struct Cache {
    std::string name;
    uint64_t hits = 0;
    uint64_t misses = 0;
    // Held reads that got the value, each of which would have been a miss.
    uint64_t recomputes_saved = 0;
    uint64_t early_refreshes = 0;
    uint64_t failed_refreshes = 0;
    uint64_t hold_timeouts = 0;
  };

  struct Tip {
    std::string_view kind;
    std::string problem;
    std::string settings;  // YAML to paste.
  };

  std::string environment;
  bool upstream_up = false;
  std::vector<Cache> caches;
  std::vector<std::pair<std::string, std::string_view>> probes;
  std::vector<Tip> advice;
};

std::vector<Status::Cache> summarize_caches(const metrics::Registry& registry);
// `wait` is the top-level setting, which a new cache would inherit.
std::vector<Status::Tip> explain(const dispatch::Advice& advice, config::Duration wait);

std::string to_text(const Status& status);
std::string to_json(const Status& status);

}  // namespace respite::control
