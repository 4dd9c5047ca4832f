#include "config/rules.h"

#include <algorithm>
#include <set>

#include "config/addresses.h"
#include "pattern/pattern.h"

namespace respite::config {
namespace {

bool has_capture(std::string_view text, std::string_view name) {
  return std::ranges::count(pattern::capture_names(text), name) > 0;
}

// Someone who writes "{session}:*" most likely means Redis's hash tag, and would get nearly every key.
void check_leading_capture(const std::string& text, const std::string& path, Report& report) {
  const auto names = pattern::capture_names(text);
  if (names.empty() || names[0].data() != text.data() + 1) return;
  const std::string name(names[0]);
  report.add(path, "starts with {" + name + "}, which matches any first segment; write * for that, or '\\{" +
                       name + "}' for a hash tag");
}

void check_daily(const Cache& cache, const std::string& path, Report& report) {
  if (!report.is_given(path + ".daily.zone")) report.add(path + ".daily.zone", "is required, such as UTC");
  if (!has_capture(cache.match, "date")) {
    report.add(path + ".match", "needs a {date} for daily to work on, such as \"potd:{date}\"");
  }
  const auto exclude = [&](bool is_set, const std::string& name) {
    if (is_set) report.add(path + "." + name, "cannot be used with daily, which sets the expiry itself");
  };
  exclude(cache.ttl.has_value(), "ttl");
  exclude(cache.max_age.has_value(), "max_age");
  exclude(cache.jitter > 0, "jitter");
  exclude(cache.refresh_before.has_value(), "refresh_before");
  exclude(cache.stale_for.has_value(), "stale_for");
}

void check_namespace(const Cache& cache, const std::string& path, Report& report) {
  const std::string setting = path + ".namespace";
  if (cache.daily) report.add(setting, "cannot be used with daily, since it needs ttl");
  if (!cache.ttl) report.add(setting, "needs ttl, since invalidated keys are left to expire");
  if (report.has_failed(path + ".match")) return;
  for (const std::string_view name : pattern::capture_names(cache.name_space)) {
    if (!has_capture(cache.match, name))
      report.add(setting, "has {" + std::string(name) + "}, but match does not");
  }
}

void check_cache(const Cache& cache, const std::string& path, Report& report) {
  if (cache.match.empty()) report.add(path + ".match", "is required");
  if (cache.name == "default") report.add(path + ".name", "cannot be default, the label of keys in no cache");
  if (!is_utf8(cache.name)) report.add(path + ".name", "is required when match is not UTF-8 text");
  if (cache.stale_for && cache.max_age && cache.stale_for > cache.max_age &&
      !report.has_failed(path + ".max_age")) {
    report.add(path + ".stale_for", "cannot be above max_age, which includes it");
  }
  if (cache.on_outage == OnOutage::kStale && !(cache.local && cache.max_age)) {
    report.add(path + ".on_outage", "stale needs local: true, to have a copy, and max_age, to bound its age");
  }
  if (cache.daily) check_daily(cache, path, report);
  if (!cache.name_space.empty()) check_namespace(cache, path, report);
  if (!cache.daily && pattern::capture_names(cache.name_space).empty()) {
    check_leading_capture(cache.match, path + ".match", report);
  }
}

void check_upstream(const Upstream& upstream, Report& report) {
  const Tls& tls = upstream.tls;
  if (tls.cert_file.empty() != tls.key_file.empty()) {
    report.add("upstream.tls", "needs both cert_file and key_file, or neither");
  }
  if (!upstream.sentinel_user.empty() && upstream.sentinel_password_file.empty()) {
    report.add("upstream.sentinel_user", "needs sentinel_password_file");
  }
  if (report.has_failed("upstream.url")) return;

  if (!upstream.use_tls && !(tls.ca_file + tls.cert_file + tls.server_name).empty()) {
    report.add("upstream.tls", "would be ignored, since the URL does not start with rediss");
  }
  if (!upstream.sentinel_password_file.empty() && upstream.topology != Topology::kSentinel) {
    report.add("upstream.sentinel_password_file",
               "would be ignored, since the URL is not redis[s]+sentinel://");
  }
  if (!upstream.password.empty() && !upstream.password_file.empty()) {
    report.add("upstream.password_file", "cannot be used with a password in the URL");
  }
  if (!upstream.user.empty() && !upstream.has_password()) {
    report.add("upstream.url",
               "has a user but no password; write user:password@ or :password@, or set password_file");
  }
}

void check_listeners(const Settings& settings, Report& report) {
  if (settings.listen.empty()) report.add("listen", "needs at least one address");
  std::set<std::string> taken;
  if (!report.has_failed("admin")) taken.insert(settings.admin.text());
  const bool is_open = !settings.clients_must_authenticate() && !report.has_failed("upstream.url");

  for (size_t index = 0; index < settings.listen.size(); ++index) {
    const std::string item = item_path("listen", index);
    const std::string path = report.is_given(item) ? item : "listen";
    const std::string address = settings.listen[index].text();
    if (!taken.insert(address).second) report.add(path, address + " is used twice, counting admin");
    if (!is_open || is_private(settings.listen[index])) continue;
    report.add(path,
               address + " is open to other machines, so " +
                   (settings.clients.auth == ClientAuth::kNone
                        ? "clients.auth cannot be none"
                        : "clients need a password: set clients.password_file, or the upstream's password"));
  }
}

}  // namespace

void check_consistency(const Settings& settings, Report& report) {
  check_upstream(settings.upstream, report);
  if (settings.clients.auth == ClientAuth::kNone && !settings.clients.password_file.empty()) {
    report.add("clients.password_file", "would be ignored, since clients.auth is none");
  }
  for (size_t index = 0; index < settings.untouched.size(); ++index) {
    check_leading_capture(settings.untouched[index], item_path("untouched", index), report);
  }
  std::set<std::string_view> earlier;
  for (size_t index = 0; index < settings.caches.size(); ++index) {
    const Cache& cache = settings.caches[index];
    const std::string path = item_path("caches", index);
    check_cache(cache, path, report);
    if (!earlier.insert(cache.match).second)
      report.add(path + ".match", "repeats an earlier entry, which wins");
  }
}

void check_fit_to_serve(const Settings& settings, Report& report) {
  if (settings.environment.empty()) {
    report.add("environment",
               "is required; set it in the file, with --environment or in RESPITE_ENVIRONMENT");
  }
  check_listeners(settings, report);
}

}  // namespace respite::config
