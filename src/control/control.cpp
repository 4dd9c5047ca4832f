#include "control/control.h"

#include <array>
#include <list>
#include <optional>
#include <utility>

#include "config/policies.h"
#include "config/values.h"
#include "control/probes.h"
#include "control/seed.h"
#include "control/services.h"
#include "control/status.h"
#include "dispatch/engine.h"
#include "naming/resolver.h"
#include "prefix/prefix.h"
#include "resp/writer.h"
#include "upstream/router.h"

namespace respite::control {
namespace {

using resp::is_word;

constexpr std::array<std::string_view, 12> kHelp = {
    "RESPITE <subcommand> [<arg> ...]. Subcommands are:",
    "STATUS [JSON]",
    "    Report hit rates, recomputes saved, probes and advice.",
    "RESOLVE <key>",
    "    Return the key with today, tomorrow or yesterday replaced by its date.",
    "SEED <key> <value> [TTL <duration>] [REPLACE] [IN <environment>]",
    "    Publish a value once, and check that it is there and will expire.",
    "INVALIDATE <namespace> [IN <environment>]",
    "    Make every key in the namespace a miss, on all sidecars.",
    "    With IN, these two fail unless this sidecar serves that environment.",
    "HELP",
    "    Print this help."};

std::string help_frame() {
  std::string frame = "*" + std::to_string(kHelp.size()) + "\r\n";
  for (const std::string_view line : kHelp) frame.append("+").append(line).append("\r\n");
  return frame;
}

std::string usage_error() {
  return resp::error_frame("ERR respite: unknown subcommand or wrong arguments. Try RESPITE HELP.");
}

}  // namespace

struct Control::State {
  explicit State(Services given) : services(std::move(given)) {}

  [[nodiscard]] Status status() const;
  void seed(resp::Args args, int db, Done done);
  void invalidate(resp::Args args, Done done);
  [[nodiscard]] std::string wrong_environment(std::string_view wanted) const {
    return resp::error_frame("ERR respite: this sidecar serves the environment " + services.environment +
                             ", not " + config::quote(wanted) + "; nothing was changed");
  }

  Services services;
  Probes probes{services};
  std::list<std::optional<Seed>> seeds;
};

Status Control::State::status() const {
  Status status{.environment = services.environment,
                .upstream_up = services.router.is_up(),
                .caches = summarize_caches(services.registry),
                .advice = explain(services.engine.advice(), services.policies->wait())};
  const auto& states = services.registry.probes;
  for (const std::string& probe : services.policies->probes()) {
    const auto state = states.find(probe);
    status.probes.emplace_back(probe, state == states.end()
                                          ? "unknown"
                                          : metrics::kProbeStateNames[std::to_underlying(state->second)]);
  }
  return status;
}

void Control::State::seed(resp::Args args, int db, Done done) {
  SeedOrder order{.db = db, .key = std::string(args[0]), .value = std::string(args[1])};
  for (size_t i = 2; i < args.size(); ++i) {
    const bool has_value = i + 1 < args.size();
    if (is_word(args[i], "replace")) {
      order.replace = true;
    } else if (has_value && is_word(args[i], "in")) {
      if (args[++i] != services.environment) return done(wrong_environment(args[i]));
    } else if (has_value && is_word(args[i], "ttl")) {
      config::Problem problem = config::parse_duration(args[++i], order.ttl.emplace());
      if (!problem && order.ttl->count() == 0) problem = "must be above 0";
      if (problem) return done(resp::error_frame("ERR respite: ttl: " + *problem));
    } else {
      return done(usage_error());
    }
  }
  if (order.key.starts_with(prefix::kOwnKeys)) {
    return done(resp::error_frame("ERR respite: keys that start with __respite__ are Respite's own"));
  }

  const auto place = seeds.emplace(seeds.end());
  place->emplace(services, std::move(order), [this, place, done = std::move(done)](std::string_view frame) {
    services.loop.post([this, place] { seeds.erase(place); });
    done(frame);
  });
}

void Control::State::invalidate(resp::Args args, Done done) {
  if (args.size() > 1) {
    if (args.size() != 3 || !is_word(args[1], "in")) return done(usage_error());
    if (args[2] != services.environment) return done(wrong_environment(args[2]));
  }
  services.engine.resolver().invalidate(args[0], std::move(done));
}

Control::Control(net::Loop& loop, upstream::Router& router, const command::Table& table,
                 dispatch::Engine& engine, metrics::Registry& registry, const config::Settings& settings,
                 std::shared_ptr<const config::Policies> policies)
    : state_(std::make_unique<State>(
          Services{loop, router, table, engine, registry, settings.environment, std::move(policies)})) {}

Control::~Control() = default;

void Control::reload(std::shared_ptr<const config::Policies> policies) {
  state_->services.policies = std::move(policies);
  state_->probes.reloaded();
}

void Control::handle(resp::Args args, int db, resp::Protocol protocol, Done done) {
  if (args.size() < 2) return done(usage_error());
  const std::string_view subcommand = args[1];
  const resp::Args rest = args.subspan(2);

  if (is_word(subcommand, "status") && (rest.empty() || (rest.size() == 1 && is_word(rest[0], "json")))) {
    const Status status = state_->status();
    resp::Buffer frame;
    resp::write_text(frame, rest.empty() ? to_text(status) : to_json(status), protocol);
    done(frame.view());
  } else if (is_word(subcommand, "resolve") && rest.size() == 1) {
    done(resp::bulk_frame(state_->services.engine.resolver().dated(rest[0], state_->services.loop.wall())));
  } else if (is_word(subcommand, "seed") && rest.size() >= 2) {
    state_->seed(rest, db, std::move(done));
  } else if (is_word(subcommand, "invalidate") && !rest.empty()) {
    state_->invalidate(rest, std::move(done));
  } else {
    done(is_word(subcommand, "help") && rest.empty() ? help_frame() : usage_error());
  }
}

}  // namespace respite::control
