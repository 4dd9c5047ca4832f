#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "config/load.h"
#include "config/policies.h"
#include "metrics/registry.h"
#include "net/loop.h"
#include "net/timer.h"

namespace respite::cli {

// Reads the settings again on SIGHUP, and when the file changes. It sets the log level and the metrics about
// the settings itself, and hands the rest to `on_reload`. It must live for as long as the loop runs.
class Reloader {
 public:
  using OnReload = std::function<void(std::shared_ptr<const config::Policies>)>;

  // `running` came from `source`.
  Reloader(net::Loop& loop, config::Source source, config::Settings running, metrics::Registry& registry,
           OnReload on_reload);

 private:
  void poll();
  void reload(const config::FileText& file);
  void publish_metrics();

  config::Source source_;
  config::Settings running_;
  metrics::Registry& registry_;
  OnReload on_reload_;
  net::Timer poll_timer_;
  std::optional<config::FileText> last_polled_;
  std::optional<config::FileText> last_loaded_;
};

}  // namespace respite::cli
