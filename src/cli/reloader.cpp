#include "cli/reloader.h"

#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <csignal>

#include "cli/logging.h"
#include "config/describe.h"

namespace respite::cli {
namespace {

constexpr auto kPollInterval = std::chrono::seconds(1);

config::Settings with_reloadable_part(config::Settings running, const config::Settings& loaded) {
  running.log_level = loaded.log_level;
  running.keep_ttl = loaded.keep_ttl;
  running.wait = loaded.wait;
  running.untouched = loaded.untouched;
  running.caches = loaded.caches;
  running.probes = loaded.probes;
  return running;
}

std::string listed(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
  return list;
}

}  // namespace

Reloader::Reloader(net::Loop& loop, config::Source source, config::Settings running,
                   metrics::Registry& registry, OnReload on_reload)
    : source_(std::move(source)),
      running_(std::move(running)),
      registry_(registry),
      on_reload_(std::move(on_reload)),
      poll_timer_(loop, [this] { poll(); }) {
  publish_metrics();
  // A pipe, as in --config <(...), would read as empty the second time, or block the loop.
  struct stat file{};
  const bool has_file = source_.file && stat(source_.file->c_str(), &file) == 0 && S_ISREG(file.st_mode);
  loop.on_signal(SIGHUP, [this, has_file] {
    if (!has_file) return spdlog::warn("SIGHUP: there is no settings file to read again");
    spdlog::info("SIGHUP: reading the settings again");
    reload(config::read_source(source_));
  });
  if (has_file) poll();
}

// Comparing contents notices a rewrite, a rename and a swapped symlink alike. Waiting until they have stayed
// the same for one interval keeps out a file that is being written.
void Reloader::poll() {
  config::FileText file = config::read_source(source_);
  if (last_polled_ == std::optional(file) && last_loaded_ != last_polled_) reload(file);
  last_polled_ = std::move(file);
  poll_timer_.start_after(kPollInterval);
}

void Reloader::reload(const config::FileText& file) {
  last_loaded_ = file;
  const config::Loaded loaded = config::load(source_, file);
  registry_.last_reload_successful = loaded.errors.empty();
  for (const std::string& error : loaded.errors) spdlog::error("keeping the old settings: {}", error);
  if (!loaded.errors.empty()) return;

  config::Settings next = with_reloadable_part(running_, loaded.settings);
  set_log_level(next.log_level);
  if (const auto ignored = config::differences(next, loaded.settings); !ignored.empty()) {
    spdlog::warn("these settings changed, but take effect only after a restart: {}", listed(ignored));
  }
  const auto changed = config::differences(running_, next);
  if (changed.empty()) return;

  running_ = std::move(next);
  publish_metrics();
  on_reload_(std::make_shared<const config::Policies>(running_));
  spdlog::info("reloaded {}", listed(changed));
}

void Reloader::publish_metrics() {
  registry_.config_hash = config::fingerprint(running_);
  // Prometheus sees a counter's first increase only if it saw the zero before it.
  registry_.cache(metrics::kDefaultCache);
  for (const config::Cache& cache : running_.caches) registry_.cache(cache.name);
}

}  // namespace respite::cli
