#include "cli/serve.h"

#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>

#include "admin/server.h"
#include "cli/logging.h"
#include "cli/reloader.h"
#include "client/server.h"
#include "config/policies.h"
#include "net/timer.h"
#include "prefix/scripts.h"
#include "upstream/make_router.h"

namespace respite::cli {
namespace {

constexpr std::chrono::milliseconds kDrainTick{10};
// A second short of the 10 that Respite promises.
constexpr std::chrono::seconds kDrainDeadline{9};

// The usual soft limit of 1,024 files is far below `limits.clients`.
void raise_file_limit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

// Every part of the proxy, in the order in which they depend on each other.
class Proxy final : private upstream::Observer {
 public:
  Proxy(const config::Source& source, const config::Settings& settings,
        const std::shared_ptr<const config::Policies>& policies)
      : settings_(settings),
        table_(settings.allow),
        prefix_(settings.environment),
        scripts_(prefix_, table_),
        router_(upstream::make_router(loop_, settings, registry_)),
        engine_(loop_, *router_, prefix_, scripts_, registry_, settings, policies),
        control_(loop_, *router_, table_, engine_, registry_, settings, policies),
        clients_({loop_, settings, registry_, table_, prefix_, *router_, engine_, control_}),
        admin_(loop_, registry_, [this] { return !stopping_; }),
        reloader_(loop_, source, settings, registry_,
                  [this](const std::shared_ptr<const config::Policies>& reloaded) {
                    engine_.reload(reloaded);
                    control_.reload(reloaded);
                  }),
        drain_tick_(loop_, [this] { drain(); }),
        drain_deadline_(loop_, [this] { give_up(); }) {
    router_->add_observer(*this);
    for (const int signal : {SIGTERM, SIGINT}) loop_.on_signal(signal, [this] { begin_stopping(); });
  }

  int run() {
    std::optional<std::string> error = clients_.listen();
    if (!error) error = admin_.listen(settings_.admin);
    if (error) {
      spdlog::error("{}", *error);
      return EXIT_FAILURE;
    }
    spdlog::info("Serving the environment {}", settings_.environment);
    loop_.run();
    spdlog::info("Stopped");
    return EXIT_SUCCESS;
  }

 private:
  void on_commands(resp::Value commands) override {
    if (!table_.load(commands)) spdlog::error("The upstream's reply to COMMAND is not a list of commands");
  }

  void begin_stopping() {
    if (std::exchange(stopping_, true)) return;
    spdlog::info("Draining {} clients in {} ms", clients_.connections().size(),
                 settings_.shutdown_delay.count());
    drain_tick_.start_after(settings_.shutdown_delay);
    drain_deadline_.start_after(settings_.shutdown_delay + kDrainDeadline);
  }

  void drain() {
    engine_.drain();
    clients_.drain();
    if (clients_.connections().empty() && engine_.is_idle()) return loop_.stop();
    drain_tick_.start_after(kDrainTick);
  }

  // Commands are still in flight, so the parts cannot be taken down in order.
  void give_up() {
    spdlog::warn("Stopped with {} clients still owed replies", clients_.connections().size());
    stop_logging(EXIT_SUCCESS);
    std::_Exit(EXIT_SUCCESS);
  }

  const config::Settings& settings_;
  bool stopping_ = false;
  net::Loop loop_;
  metrics::Registry registry_;
  command::Table table_;
  prefix::Prefix prefix_;
  prefix::Scripts scripts_;
  std::unique_ptr<upstream::Router> router_;
  dispatch::Engine engine_;
  control::Control control_;
  client::Server clients_;
  admin::Server admin_;
  Reloader reloader_;
  net::Timer drain_tick_;
  net::Timer drain_deadline_;
};

}  // namespace

int serve(const config::Source& source, const config::Settings& settings) {
  raise_file_limit();
  return Proxy(source, settings, std::make_shared<const config::Policies>(settings)).run();
}

}  // namespace respite::cli
