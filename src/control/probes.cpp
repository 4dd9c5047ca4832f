#include "control/probes.h"

#include <algorithm>
#include <chrono>

#include "config/policies.h"
#include "metrics/registry.h"

namespace respite::control {
namespace {

constexpr std::chrono::seconds kProbeInterval{2};

}  // namespace

Probes::Probes(Services& services) : services_(services), timer_(services.loop, [this] { check_all(); }) {
  reloaded();
}

void Probes::reloaded() {
  std::erase_if(services_.registry.probes, [this](const auto& state) { return !is_listed(state.first); });
  if (unanswered_ == 0) timer_.start_after({});
}

void Probes::check_all() {
  round_.clear();
  for (const std::string& probe : services_.policies->probes()) {
    ++unanswered_;
    round_.emplace_back(services_, 0, probe, std::nullopt, [this, probe](const Finding& finding) {
      record(probe, finding);
      if (--unanswered_ == 0) timer_.start_after(kProbeInterval);
    });
  }
}

void Probes::record(const std::string& probe, const Finding& finding) {
  using enum metrics::ProbeState;
  auto& states = services_.registry.probes;
  if (!finding.error.empty() || !is_listed(probe)) {
    states.erase(probe);
  } else if (finding.ttl_ms == Finding::kMissing) {
    states[probe] = kMissing;
  } else {
    states[probe] = finding.ttl_ms == Finding::kNoExpiry ? kNoExpiry : kOk;
  }
}

bool Probes::is_listed(const std::string& probe) const {
  const auto& listed = services_.policies->probes();
  return std::ranges::contains(listed, probe);
}

}  // namespace respite::control
