#pragma once

#include "config/forms.h"
#include "config/settings.h"

// Every setting's name, field and form, in one place. A visitor either fills the fields (reader.h) or prints
// them (describe.h). To add a setting, add its field, a line here, and a row in docs/settings.md.
namespace respite::config {

void visit(auto& visitor, Tls& tls) {
  visitor.file("ca_file", tls.ca_file);
  visitor.file("cert_file", tls.cert_file);
  visitor.file("key_file", tls.key_file);
  visitor.value("server_name", tls.server_name, forms::kText);
}

void visit(auto& visitor, Upstream& upstream) {
  visitor.value("url", upstream, forms::kUrl);
  visitor.file("password_file", upstream.password_file);
  visitor.value("sentinel_user", upstream.sentinel_user, forms::kText);
  visitor.file("sentinel_password_file", upstream.sentinel_password_file);
  visitor.value("timeout", upstream.timeout, forms::kPositiveDuration);
  visitor.section("tls", upstream.tls);
}

void visit(auto& visitor, Clients& clients) {
  visitor.value("auth", clients.auth, forms::kClientAuth);
  visitor.file("password_file", clients.password_file);
}

void visit(auto& visitor, Limits& limits) {
  visitor.value("clients", limits.clients, forms::kCount);
  visitor.value("request", limits.request, forms::kSize);
  visitor.value("client_buffer", limits.client_buffer, forms::kSize);
  visitor.value("buffers", limits.buffers, forms::kSize);
  visitor.value("dedicated", limits.dedicated, forms::kCount);
  visitor.value("local", limits.local, forms::kSize);
}

void visit(auto& visitor, Daily& daily) {
  visitor.value("zone", daily.zone, forms::kZone);
  visitor.value("format", daily.format, forms::kDateFormat);
  visitor.value("starts_at", daily.starts_at, forms::kTimeOfDay);
  visitor.value("grace", daily.grace, forms::kDuration);
}

void visit(auto& visitor, Cache& cache) {
  visitor.value("match", cache.match, forms::kPattern);
  visitor.value("name", cache.name, forms::kLabel);
  visitor.value("wait", cache.wait, forms::kDuration);
  visitor.value("lease", cache.lease, forms::kPositiveDuration);
  visitor.value("ttl", cache.ttl, forms::kPositiveDuration);
  visitor.value("max_age", cache.max_age, forms::kPositiveDuration);
  visitor.value("jitter", cache.jitter, forms::kShare);
  visitor.value("refresh_before", cache.refresh_before, forms::kPositiveDuration);
  visitor.value("stale_for", cache.stale_for, forms::kPositiveDuration);
  visitor.value("local", cache.local, forms::kSwitch);
  visitor.value("hold_pipeline", cache.hold_pipeline, forms::kSwitch);
  visitor.value("recompute_rate", cache.recompute_rate, forms::kRate);
  visitor.value("on_outage", cache.on_outage, forms::kOnOutage);
  visitor.value("fallback", cache.fallback, forms::kValue);
  visitor.section("daily", cache.daily);
  visitor.value("version_field", cache.version_field, forms::kJsonPointer);
  visitor.value("delete_again_after", cache.delete_again_after, forms::kPositiveDuration);
  visitor.value("namespace", cache.name_space, forms::kNamespace);
}

void visit(auto& visitor, Settings& settings) {
  visitor.value("environment", settings.environment, forms::kEnvironment);
  visitor.values("listen", settings.listen, forms::kAddress);
  visitor.value("admin", settings.admin, forms::kAddress);
  visitor.section("upstream", settings.upstream);
  visitor.section("clients", settings.clients);
  visitor.value("log_level", settings.log_level, forms::kLogLevel);
  visitor.value("log_format", settings.log_format, forms::kLogFormat);
  visitor.value("shutdown_delay", settings.shutdown_delay, forms::kDuration);
  visitor.value("keep_ttl", settings.keep_ttl, forms::kSwitch);
  visitor.value("wait", settings.wait, forms::kDuration);
  visitor.values("untouched", settings.untouched, forms::kPattern);
  visitor.values("allow", settings.allow, forms::kCommand);
  visitor.section("limits", settings.limits);
  visitor.sections("caches", settings.caches);
  visitor.values("probes", settings.probes, forms::kLabel);
}

}  // namespace respite::config
