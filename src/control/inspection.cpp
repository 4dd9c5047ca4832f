#include "control/inspection.h"

#include <array>
#include <utility>

#include "command/table.h"
#include "dispatch/engine.h"
#include "naming/resolver.h"
#include "net/loop.h"
#include "upstream/router.h"

namespace respite::control {

Inspection::Inspection(Services& services, int db, std::string name, std::optional<std::string_view> expected,
                       std::function<void(const Finding&)> done)
    : services_(services),
      db_(db),
      name_(std::move(name)),
      expected_(expected),
      done_(std::move(done)),
      resume_(std::make_shared<std::function<void()>>([this] { start(); })) {
  start();
}

void Inspection::start() {
  const std::array<std::string_view, 2> args = {"GET", name_};
  const std::array<uint32_t, 1> keys = {1};
  const command::Request request{.spec = services_.table.find(args), .args = args, .keys = keys, .db = db_};
  naming::Resolver& resolver = services_.engine.resolver();
  if (!resolver.ready(request, resume_)) return;

  naming::Renamed renamed;
  const command::Request real = resolver.rename(request, services_.loop.wall(), renamed);
  if (!renamed.error.empty()) {
    finding_.error = renamed.error;
    return services_.loop.post([this] { finish(); });
  }
  const std::string key = services_.environment + ":" + std::string(real.args[1]);
  const upstream::Route route{.db = db_, .key = upstream::Key{.bare = key}};
  if (expected_) {
    services_.router.call(route, {"GET", key}, [this](const upstream::Reply& reply) {
      const resp::Value value(reply.frame);
      if (value.is_error() && !value.is_error("WRONGTYPE")) finding_.error = reply.frame;
      if (value.is_error() || value.is_null()) return;
      finding_.size = value.text().size();
      finding_.is_expected = value.text() == *expected_;
    });
  }
  services_.router.call(route, {"PTTL", key}, [this](const upstream::Reply& reply) {
    const resp::Value value(reply.frame);
    if (value.is_error()) finding_.error = reply.frame;
    finding_.ttl_ms = value.integer(Finding::kMissing);
    finish();
  });
}

void Inspection::finish() {
  const Finding finding = std::move(finding_);
  std::exchange(done_, nullptr)(finding);
}

}  // namespace respite::control
