#include "control/status.h"

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <format>
#include <functional>
#include <optional>
#include <sstream>
#include <utility>

namespace respite::control {
namespace {

std::optional<double> hit_rate(const Status::Cache& cache) {
  if (cache.hits + cache.misses == 0) return std::nullopt;
  return static_cast<double>(cache.hits) / static_cast<double>(cache.hits + cache.misses);
}

std::string percent(std::optional<double> share) {
  return share ? std::format("{:.1f}%", *share * 100) : "-";
}

// The first column is aligned left, and the others right.
void print_table(std::ostream& out, const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  out << '\n';
  for (const auto& row : rows) {
    out << row[0] << std::string(widths[0] - row[0].size(), ' ');
    for (size_t i = 1; i < row.size(); ++i) out << std::string(2 + widths[i] - row[i].size(), ' ') << row[i];
    out << '\n';
  }
}

}  // namespace

std::vector<Status::Cache> summarize_caches(const metrics::Registry& registry) {
  using metrics::Result;
  using metrics::Trigger;
  std::vector<Status::Cache> caches;
  for (const auto& [name, counters] : registry.caches()) {
    const auto refreshes = [&all = counters.refreshes](Trigger trigger, Result result) {
      return all[std::to_underlying(trigger)][std::to_underlying(result)];
    };
    caches.push_back({.name = name,
                      .hits = std::ranges::fold_left(counters.hits, uint64_t{0}, std::plus{}),
                      .misses = counters.misses,
                      .recomputes_saved = counters.hits[std::to_underlying(metrics::From::kFill)],
                      .early_refreshes = refreshes(Trigger::kEarly, Result::kFilled),
                      .failed_refreshes = refreshes(Trigger::kMiss, Result::kFailed) +
                                          refreshes(Trigger::kEarly, Result::kFailed),
                      .hold_timeouts = counters.hold_timeouts});
  }
  return caches;
}

std::string to_text(const Status& status) {
  using std::to_string;
  std::ostringstream out;
  out << "Environment " << status.environment << ". Redis is " << (status.upstream_up ? "up" : "DOWN")
      << ". The figures are this sidecar's, since it started.\n";

  std::vector<std::vector<std::string>> rows = {
      {"cache", "hit rate", "hits", "misses", "recomputes saved", "early refreshes", "unfilled", "timeouts"}};
  for (const Status::Cache& cache : status.caches) {
    rows.push_back({cache.name, percent(hit_rate(cache)), to_string(cache.hits), to_string(cache.misses),
                    to_string(cache.recomputes_saved), to_string(cache.early_refreshes),
                    to_string(cache.failed_refreshes), to_string(cache.hold_timeouts)});
  }
  print_table(out, rows);

  rows = {{"probe", "state"}};
  for (const auto& [probe, state] : status.probes) rows.push_back({probe, std::string(state)});
  if (!status.probes.empty()) print_table(out, rows);

  if (status.advice.empty()) out << "\nNo advice: no stampede has got through.\n";
  for (const Status::Tip& tip : status.advice) out << '\n' << tip.problem << "\n\n" << tip.settings;
  return out.str();
}

std::string to_json(const Status& status) {
  namespace json = boost::json;
  json::object caches;
  for (const Status::Cache& cache : status.caches) {
    const std::optional<double> rate = hit_rate(cache);
    caches[cache.name] = json::object{{"hit_rate", rate ? json::value(*rate) : json::value()},
                                      {"hits", cache.hits},
                                      {"misses", cache.misses},
                                      {"recomputes_saved", cache.recomputes_saved},
                                      {"early_refreshes", cache.early_refreshes},
                                      {"failed_refreshes", cache.failed_refreshes},
                                      {"hold_timeouts", cache.hold_timeouts}};
  }
  json::object probes;
  for (const auto& [probe, state] : status.probes) probes[probe] = state;
  json::array advice;
  for (const Status::Tip& tip : status.advice) {
    advice.push_back(json::object{{"kind", tip.kind}, {"problem", tip.problem}, {"settings", tip.settings}});
  }
  return json::serialize(json::object{{"environment", status.environment},
                                      {"upstream_up", status.upstream_up},
                                      {"caches", std::move(caches)},
                                      {"probes", std::move(probes)},
                                      {"advice", std::move(advice)}}) +
         '\n';
}

}  // namespace respite::control
