#include <algorithm>
#include <chrono>
#include <format>

#include "config/values.h"
#include "control/status.h"

namespace respite::control {
namespace {

using config::format_duration;

// Half as long again, in round figures: the longest recompute so far is not the longest there will be.
config::Duration with_margin(config::Duration recompute) {
  return std::chrono::ceil<std::chrono::duration<int64_t, std::deci>>(recompute * 3 / 2);
}

// The lines of a cache that let its holds and its lease outlast the recompute.
std::string timing_settings(config::Duration recompute, config::Duration wait) {
  const config::Duration needed = with_margin(recompute);
  std::string lines;
  if (needed > wait)
    lines += "    wait: " + format_duration(needed) + "  # keep it below the clients' timeout\n";
  if (needed > config::Cache{}.lease) lines += "    lease: " + format_duration(needed) + "\n";
  return lines;
}

std::string times(uint64_t count) { return count == 1 ? "once" : std::to_string(count) + " times"; }

Status::Tip tip_for(const dispatch::Advice::Stampede& stampede, config::Duration wait) {
  const std::string pattern = config::quote(stampede.pattern);
  std::string settings = "  - match: " + pattern + "\n";
  settings += timing_settings(std::max(stampede.recompute, config::Duration{1}), wait);
  if (stampede.multiplexed) {
    const auto ahead = std::chrono::ceil<std::chrono::seconds>(with_margin(stampede.recompute) * 4);
    settings += "    refresh_before: " + format_duration(std::max(ahead, std::chrono::seconds(5))) + "\n";
  }
  return {.kind = "stampede",
          .problem = std::format("Keys like {} stampeded {} (wasted recomputes: {}; slowest: {}). "
                                 "If the app can recompute all of them, add under `caches:`",
                                 pattern, times(stampede.stampedes), stampede.wasted_recomputes,
                                 format_duration(stampede.recompute)),
          .settings = settings};
}

Status::Tip tip_for(const dispatch::Advice::ShortWait& wait) {
  return {
      .kind = "short_wait",
      .problem = std::format("Cache {} waits {}, but a recompute takes up to {}: the fill came too late {}. "
                             "In its entry, set:",
                             config::quote(wait.cache), format_duration(wait.wait),
                             format_duration(wait.recompute), times(wait.late_fills)),
      .settings = timing_settings(std::max(wait.recompute, wait.wait), wait.wait)};
}

Status::Tip tip_for(const dispatch::Advice::CutShort& cut) {
  return {.kind = "cut_short",
          .problem = "Cache " + config::quote(cut.cache) + " had a hold cut short " + times(cut.holds) +
                     ", because other replies waited behind it on a multiplexed connection. Refresh its keys "
                     "before they expire (or let those replies wait, with hold_pipeline: true):",
          .settings = "    refresh_before: 30s\n"};
}

}  // namespace

std::vector<Status::Tip> explain(const dispatch::Advice& advice, config::Duration wait) {
  std::vector<Status::Tip> tips;
  tips.reserve(advice.stampedes.size() + advice.short_waits.size() + advice.cut_short.size());
  for (const auto& stampede : advice.stampedes) tips.push_back(tip_for(stampede, wait));
  for (const auto& short_wait : advice.short_waits) tips.push_back(tip_for(short_wait));
  for (const auto& cut : advice.cut_short) tips.push_back(tip_for(cut));
  return tips;
}

}  // namespace respite::control
