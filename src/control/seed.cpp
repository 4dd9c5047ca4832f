#include "control/seed.h"

#include <array>
#include <utility>
#include <vector>

#include "command/table.h"
#include "config/policies.h"
#include "config/values.h"
#include "dispatch/engine.h"
#include "naming/resolver.h"
#include "net/loop.h"
#include "resp/reply.h"
#include "resp/writer.h"

namespace respite::control {
namespace {

std::string describe_value(const Finding& finding) {
  const std::string what = finding.size ? std::to_string(*finding.size) + " bytes" : "not a string";
  if (finding.ttl_ms == Finding::kNoExpiry) return what + ", no expiry";
  const auto left = std::chrono::ceil<std::chrono::seconds>(std::chrono::milliseconds(finding.ttl_ms));
  return what + ", expires in " + config::format_duration(left);
}

}  // namespace

Seed::Seed(Services& services, SeedOrder order, Done done)
    : services_(services),
      order_(std::move(order)),
      done_(std::move(done)),
      dispatcher_(services.engine, *this, 0) {
  // Once, so that every step means the same day.
  order_.key = services_.engine.resolver().dated(order_.key, services_.loop.wall());
  inspect(&Seed::decide);
}

void Seed::inspect(void (Seed::*next)(const Finding&)) {
  inspection_.emplace(services_, order_.db, order_.key, order_.value, [this, next](const Finding& finding) {
    if (!finding.error.empty()) return done_(finding.error);
    (this->*next)(finding);
  });
}

void Seed::decide(const Finding& before) {
  const config::Cache* cache = services_.policies->match(order_.key).cache;
  if (order_.ttl && cache != nullptr && cache->daily) {
    return fail("expires at the end of its day; leave out --ttl");
  }
  const bool is_there = before.ttl_ms != Finding::kMissing;
  if (is_there && !order_.replace) return verify(before);

  const bool cache_expires_it = cache != nullptr && (cache->ttl || cache->max_age || cache->daily);
  if (!order_.ttl && before.ttl_ms < 0 && !cache_expires_it) {
    return fail("would have no expiry, so nothing was written; add --ttl, or give it a cache with a ttl");
  }
  outcome_ = is_there ? "replaced" : "published";
  write();
}

void Seed::write() {
  const std::string ttl = order_.ttl ? std::to_string(order_.ttl->count()) : "";
  std::vector<std::string_view> args = {"SET", order_.key, order_.value};
  if (!order_.replace) args.emplace_back("NX");
  if (order_.ttl) {
    args.insert(args.end(), {"PX", ttl});
  } else if (order_.replace) {
    args.emplace_back("KEEPTTL");
  }
  const std::array<uint32_t, 1> keys = {1};
  const command::Request request{
      .spec = services_.table.find(args), .args = args, .keys = keys, .db = order_.db};
  if (dispatcher_.ready(request)) dispatcher_.submit(0, request);
}

void Seed::resume() {
  services_.loop.post([this] { write(); });
}

void Seed::answer(dispatch::Slot /*slot*/, std::string_view frame) {
  const resp::Value reply(frame);
  if (reply.is_error()) return done_(frame);
  if (reply.is_null()) outcome_ = "already published";
  inspect(&Seed::verify);
}

void Seed::verify(const Finding& after) {
  if (after.ttl_ms == Finding::kMissing) {
    fail("is gone again: it was deleted, evicted or expired while it was written; seed it again");
  } else if (!after.is_expected) {
    fail("holds another value (" + describe_value(after) + "); " +
         (order_.replace ? "a later write or a newer version_field won" : "add --replace to overwrite it"));
  } else if (after.ttl_ms == Finding::kNoExpiry) {
    fail("holds this value but has no expiry; seed it with --replace, and --ttl unless its cache sets one");
  } else {
    done_(resp::bulk_frame(std::string(outcome_) + " " + order_.key + " (" + describe_value(after) + ")"));
  }
}

void Seed::fail(const std::string& problem) {
  done_(resp::error_frame("ERR respite: " + config::quote(order_.key) + " " + problem));
}

}  // namespace respite::control
