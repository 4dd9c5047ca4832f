#include <gmock/gmock.h>

#include <random>

#include "config/addresses.h"
#include "config/describe.h"
#include "config/load.h"
#include "config/policies.h"
#include "config/values.h"

namespace respite::config {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

constexpr std::string_view kEverything = R"(environment: prod
listen: ["[::1]:7000", unix:/run/r.sock]
admin: 0.0.0.0:7001
upstream:
  url: rediss+sentinel://app@one,two:26380/main
  password_file: secrets/redis
  sentinel_user: watcher
  sentinel_password_file: /sentinel
  timeout: 1.5s
  tls: {ca_file: /ca, cert_file: /cert, key_file: /key, server_name: redis}
clients: {password_file: /clients}
log_level: warn
log_format: json
shutdown_delay: 3s
keep_ttl: false
wait: 0s
untouched: ["sess:*", '\{é"}*']
allow: [config set, "DEBUG|SLEEP"]
limits: {clients: 010, request: 1MiB, client_buffer: 1.5MiB, buffers: 1GiB, dedicated: 3, local: 4KiB}
caches:
  - {match: "ranking:*", name: ranking, wait: 800ms, lease: 1m, ttl: 1h30m, max_age: 1d, jitter: 7%,
     refresh_before: 30s, stale_for: 5m, local: true, hold_pipeline: true, recompute_rate: 10/m,
     on_outage: stale, fallback: ""}
  - match: "potd:{date}"
    daily: {zone: Asia/Kolkata, format: "%Y-%m-%d", starts_at: "06:30", grace: 1h}
  - {match: "venue:{id}:*", namespace: "venue:{id}", ttl: 1h, version_field: /a~1b, delete_again_after: 1s}
probes: potd:today
)";

Loaded from_file(std::string_view yaml, std::vector<Override> overrides = {}) {
  return parse(yaml, {.file = "/etc/c.yaml", .overrides = std::move(overrides)});
}

Settings valid(std::string_view yaml, std::vector<Override> overrides = {}) {
  Loaded loaded = from_file(yaml, std::move(overrides));
  EXPECT_THAT(loaded.errors, IsEmpty());
  return loaded.settings;
}

TEST(Load, ReadsEverySetting) {
  const Settings settings = valid(kEverything);
  EXPECT_THAT(settings.listen, ElementsAre(Address{"::1", 7000}, Address{.path = "/run/r.sock"}));
  EXPECT_THAT(settings.upstream.addresses, ElementsAre(Address{"one", 26379}, Address{"two", 26380}));
  EXPECT_EQ(settings.upstream.primary_name, "main");
  EXPECT_TRUE(settings.upstream.use_tls);
  EXPECT_EQ(settings.upstream.password_file, "/etc/secrets/redis");
  EXPECT_EQ(settings.upstream.timeout, 1500ms);
  EXPECT_THAT(settings.allow, ElementsAre("CONFIG SET", "DEBUG SLEEP"));
  EXPECT_EQ(settings.limits.clients, 10);
  EXPECT_EQ(settings.limits.client_buffer, 1536 * 1024);
  ASSERT_EQ(settings.caches.size(), 3);
  EXPECT_EQ(settings.caches[0].ttl, 90min);
  EXPECT_EQ(settings.caches[0].wait, 800ms);
  EXPECT_EQ(settings.caches[0].fallback, "");
  EXPECT_DOUBLE_EQ(settings.caches[0].jitter, 0.07);
  EXPECT_EQ(settings.caches[1].name, "potd:{date}");
  EXPECT_EQ(settings.caches[1].wait, 0ms);
  EXPECT_EQ(settings.caches[1].daily->starts_at, 390min);
  EXPECT_THAT(settings.probes, ElementsAre("potd:today"));
}

TEST(Load, WhatIsDescribedLoadsAsTheSame) {
  const std::string yaml = describe(valid(kEverything));
  EXPECT_EQ(describe(valid(yaml)), yaml);
  EXPECT_THAT(yaml, HasSubstr("    jitter: 7%\n"));
  EXPECT_THAT(yaml, HasSubstr("    recompute_rate: 10/m\n"));
}

TEST(Load, OneMistakeGivesOneErrorOnItsLine) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"wiat: 1s", "wiat: is not a setting"},
      {"environment: b", "environment: is set twice"},
      {"wait:\nkeep_ttl: true", "wait: has no value"},
      {"wait: ''", "wait: has no value"},
      {"wait: 1s5", "unit"},
      {"wait: 1e3s", "unit"},
      {"wait: 0.1ms", "shorter than 1ms"},
      {"wait: 99999999999999999999d", "at most"},
      {"wait: [1s]", "single value"},
      {"limits: {request: 1MB}", "MiB"},
      {"limits: {clients: 0}", "from 1"},
      {"limits: 5", "must hold settings"},
      {"allow: ['CONFIG SET x']", "subcommand"},
      {"allow: [monitor]", "straight to Redis"},
      {"allow: [script kill]", "straight to Redis"},
      {"limits: a: b", "not tabs"},
      {"listen: [::1]:6380", "put quotes"},
      {"listen: []", "at least one"},
      {"listen: ':6380'", "host and a port"},
      {"listen: 127.0.0.1:9379", "used twice"},
      {"listen: 10.0.0.1:1", "need a password"},
      {"listen: 127.example:1", "need a password"},
      {"clients: {auth: none, password_file: p}", "ignored"},
      {"upstream: {url: 'redis://h/2'}", "database"},
      {"upstream: {url: 'redis://a,b'}", "several hosts"},
      {"upstream: {url: 'redis://h?ssl=true'}", "options"},
      {"upstream: {url: 'redis+sentinel://h'}", "primary's name"},
      {"upstream: {url: 'redis://user@h'}", "no password"},
      {"upstream: {url: 'redis://:p@h', password_file: p}", "password in the URL"},
      {"upstream: {tls: {ca_file: ca}}", "rediss"},
      {"upstream: {url: 'rediss://h', tls: {key_file: k}}", "cert_file"},
      {"upstream: {sentinel_password_file: p}", "sentinel://"},
      {"untouched: [*:a]", "quotes"},
      {"untouched: [!a ]", "quotes"},
      {"untouched: ['{session}:*']", "hash tag"},
      {"probes: \"a", "never closed"},
      {"probes: &a [*a]", "own anchor"},
      {"probes: \xff", "UTF-8"},
      {"--- {wait: 1s}", "one YAML document"},
      {"caches: {match: a}", "must be a list"},
      {"caches: [a]", "must hold settings"},
      {"caches: [{ttl: 1s}]", "match: is required"},
      {"caches: [{match: a}, {match: a}]", "caches[1].match: repeats"},
      {"caches: [{match: 'a{x}{x}'}]", "{x} twice"},
      {"caches: [{match: a, name: default}]", "cannot be default"},
      {"caches: [{match: a, ttl: 0s}]", "above zero"},
      {"caches: [{match: a, jitter: 100%}]", "below 100%"},
      {"caches: [{match: a, recompute_rate: 0/s}]", "from 1/h"},
      {"caches: [{match: a, fallback: []}]", "quotes"},
      {"caches: [{match: a, max_age: 1s, stale_for: 1001ms}]", "above max_age"},
      {"caches: [{match: a, max_age: 1, stale_for: 1s}]", "unit"},
      {"caches: [{match: a, on_outage: stale, local: true}]", "max_age"},
      {"caches: [{match: a, version_field: at}]", "JSON pointer"},
      {"caches: [{match: a, version_field: /a~}]", "JSON pointer"},
      {"caches: [{match: a, namespace: a}]", "needs ttl"},
      {"caches: [{match: a, namespace: 'a:*', ttl: 1s}]", "cannot have *"},
      {"caches: [{match: a, namespace: '{id}', ttl: 1s}]", "{id}"},
      {"caches: [{match: a, daily: {zone: UTC}}]", "{date}"},
      {"caches: [{match: '{date}', daily: {}}]", "zone: is required"},
      {"caches: [{match: '{date}', daily: {zone: Asia/Atlantis}}]", "Asia/Atlantis"},
      {"caches: [{match: '{date}', daily: {zone: localtime}}]", "not a time zone"},
      {"caches: [{match: '{date}', daily: {zone: UTC, format: '%m%d'}}]", "the year"},
      {"caches: [{match: '{date}', daily: {zone: UTC, format: '%F-%H'}}]", "time of day"},
      {"caches: [{match: '{date}', daily: {zone: UTC, format: '%Y:%m:%d'}}]", "colon"},
      {"caches: [{match: '{date}', daily: {zone: UTC, starts_at: '24:00'}}]", "23:59"},
      {"caches: [{match: '{date}', daily: {zone: UTC}, ttl: 1s}]", "with daily"},
  };
  for (const auto& [line, cause] : mistakes) {
    EXPECT_THAT(from_file("environment: a\n" + line + "\n").errors,
                ElementsAre(testing::AllOf(StartsWith("/etc/c.yaml:2: "), HasSubstr(cause))))
        << line;
  }
}

TEST(Load, AnyLineEndingWorks) { EXPECT_EQ(valid("# a comment\renvironment: a\r\nwait: 2s\r").wait, 2s); }

TEST(Load, TheUsualDateFormatsAreAccepted) {
  for (const std::string format : {"%Y%m%d", "%F", "%d.%m.%Y", "%y%m%d", "%Y/%b/%d", "%d%m%Y"}) {
    const std::string daily = "{zone: UTC, format: '" + format + "'}";
    EXPECT_THAT(from_file("environment: a\ncaches: [{match: '{date}', daily: " + daily + "}]").errors,
                IsEmpty())
        << format;
  }
}

TEST(Load, AliasesWorkButCannotExplode) {
  EXPECT_EQ(valid("environment: a\nwait: &w 2s\nshutdown_delay: *w\n---\n").shutdown_delay, 2s);
  std::string yaml = "a0: &a0 x\n";
  for (int level = 1; level < 40; ++level) {
    const std::string name = "a" + std::to_string(level);
    const std::string below = "*a" + std::to_string(level - 1);
    yaml.append(name).append(": &").append(name);
    yaml.append(" [").append(below).append(", ").append(below).append("]\n");
  }
  EXPECT_THAT(from_file(yaml).errors, ElementsAre(HasSubstr("too many")));
  EXPECT_THAT(from_file(std::string(100000, '[')).errors, Not(IsEmpty()));
  EXPECT_THAT(from_file(",").errors, Not(IsEmpty()));
}

TEST(Load, DamagedFilesGiveErrorsOrSettingsThatLoadAgain) {
  std::mt19937 random(1);
  constexpr std::string_view kDamage = "\n :-,[]{}\"'*&!#|>%@\\0";
  for (int round = 0; round < 300; ++round) {
    std::string yaml(kEverything);
    yaml[random() % yaml.size()] = kDamage[random() % kDamage.size()];
    const Loaded loaded = from_file(yaml);
    for (const std::string& error : loaded.errors) ASSERT_THAT(error, StartsWith("/etc/c.yaml")) << yaml;
    if (loaded.errors.empty()) valid(describe(loaded.settings));
  }
}

TEST(Load, OverridesReplaceValuesAndAddCaches) {
  const Settings settings = valid("environment: a\nupstream: {timeout: 1s}\ncaches: [{match: x, ttl: 1s}]",
                                  {{"environment", "--environment", {"b"}},
                                   {"upstream.url", "--upstream", {"redis+cluster://h:1,h:2"}},
                                   {"caches", "--cache", {"x", "y"}}});
  EXPECT_EQ(settings.environment, "b");
  EXPECT_EQ(settings.upstream.timeout, 1s);
  EXPECT_EQ(settings.upstream.topology, Topology::kCluster);
  ASSERT_EQ(settings.caches.size(), 2);
  EXPECT_EQ(settings.caches[0].ttl, 1s);
  EXPECT_THAT(from_file("environment: a", {{"admin", "RESPITE_ADMIN", {"x"}}}).errors,
              ElementsAre(StartsWith("RESPITE_ADMIN: admin: ")));
}

TEST(Url, CarriesCredentials) {
  Upstream upstream;
  ASSERT_EQ(parse_url("redis://a%20b:p%40/s@s:@[::1]/0", upstream), std::nullopt);
  EXPECT_EQ(upstream.user, "a b");
  EXPECT_EQ(upstream.password, "p@/s@s:");
  EXPECT_EQ(format_url(upstream), "redis://a b:***@[::1]:6379");
  ASSERT_EQ(parse_url("unix://:p@/run/redis.sock", upstream), std::nullopt);
  EXPECT_THAT(upstream.addresses, ElementsAre(Address{.path = "/run/redis.sock"}));
}

TEST(Url, NoErrorShowsAPassword) {
  for (const char* line : {"upstream: redis://:hunter2@h", "upstream: {url: redis://:a,hunter2@h}",
                           "upstream: {url: 'redis://hunter2@h'}", "upstream: {url: 'redis://:hunter2%@h'}",
                           "upstream: {url: 'redis://:hunter2'}", "upstream: {password: hunter2}",
                           "listen: redis://:hunter2@h:1"}) {
    const Loaded loaded = from_file(std::string("environment: a\n") + line);
    EXPECT_THAT(loaded.errors, Not(IsEmpty())) << line;
    EXPECT_THAT(loaded.errors, testing::Each(Not(HasSubstr("hunter2")))) << line;
  }
}

TEST(Describe, TheFingerprintIgnoresWhatDiffersBetweenPods) {
  const Settings base = valid("environment: a\nupstream: {url: 'redis://:one@h'}");
  const Settings pod = valid("environment: a\nupstream: {url: 'redis://:two@h'}\nadmin: '[10.0.0.5]:1'");
  const Settings other = valid("environment: a\nupstream: {url: 'redis://:one@h'}\nwait: 1s");
  EXPECT_EQ(fingerprint(base), fingerprint(pod));
  EXPECT_NE(fingerprint(base), fingerprint(other));
  EXPECT_THAT(differences(base, pod), ElementsAre("admin", "upstream"));
}

TEST(Policies, UntouchedBeatsCachesAndTheFirstCacheWins) {
  const Policies policies(valid("environment: a\ncaches: [{match: 'a:b*'}, {match: 'a*'}]\nuntouched: '*z'"));
  EXPECT_EQ(policies.match("a:bc").cache, &policies.caches()[0]);
  EXPECT_EQ(policies.index_of(*policies.match("a:c").cache), 1);
  EXPECT_TRUE(policies.match("a:bz").untouched);
  EXPECT_EQ(policies.match("a:bz").cache, nullptr);
  EXPECT_FALSE(policies.match("b").untouched || policies.match("b").cache != nullptr);
}

TEST(Text, AnyBytesBecomeOneLineOfUtf8) {
  EXPECT_EQ(printable("é😀\n\x1b\xff\xed\xa0\x80\xc3"), R"(é😀\x0a\x1b\xff\xed\xa0\x80\xc3)");
  EXPECT_EQ(quote("a\"\\\t"), R"("a\"\\\x09")");
}

}  // namespace
}  // namespace respite::config
