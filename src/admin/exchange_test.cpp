#include "admin/exchange.h"

#include <gmock/gmock.h>

namespace respite::admin {
namespace {

using namespace std::chrono_literals;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class AdminExchange : public testing::Test {
 protected:
  std::string respond(std::string_view request, size_t bytes_at_once = 1) {
    Exchange exchange(subject);
    for (size_t at = 0; at < request.size(); at += bytes_at_once) {
      if (auto response = exchange.feed(request.substr(at, bytes_at_once))) return *response;
    }
    return "no response";
  }
  std::string get(const std::string& target) {
    return respond("GET " + target + " HTTP/1.1\r\nHost: a\r\n\r\n");
  }

  metrics::Registry registry;
  bool is_ready = true;
  Subject subject{registry, [this] { return is_ready; }};
};

TEST_F(AdminExchange, OnlyReadinessFollowsTheProxy) {
  EXPECT_THAT(get("/readyz?verbose"), StartsWith("HTTP/1.1 200 OK\r\n"));
  is_ready = false;
  EXPECT_THAT(get("/readyz"), StartsWith("HTTP/1.1 503"));
  EXPECT_THAT(get("/healthz"), StartsWith("HTTP/1.1 200"));
}

TEST_F(AdminExchange, OtherMethodsGetNoBodyOrARefusal) {
  EXPECT_THAT(respond("HEAD /healthz HTTP/1.0\r\n\r\n"), EndsWith("\r\n\r\n"));
  EXPECT_THAT(respond("PUT /healthz HTTP/1.1\r\nContent-Length: 2\r\n\r\nab", 100),
              StartsWith("HTTP/1.1 405"));
  EXPECT_THAT(respond("*1\r\n$4\r\nPING\r\n", 100), StartsWith("HTTP/1.1 400"));
}

TEST_F(AdminExchange, ARequestMayReachTheLimitButNotPassIt) {
  const auto request_of = [](size_t size) {
    const std::string start = "GET /healthz HTTP/1.1\r\nA: ";
    return start + std::string(size - start.size() - 4, 'x') + "\r\n\r\n";
  };
  EXPECT_THAT(respond(request_of(Exchange::kMaxRequestBytes), 1000), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(respond(request_of(Exchange::kMaxRequestBytes + 1), 1000), StartsWith("HTTP/1.1 431"));
}

TEST_F(AdminExchange, ABucketIncludesItsBound) {
  for (const auto duration : {100'000ns, 100'001ns, 11'000'000'000ns})
    registry.upstream_latency.observe(duration);
  const std::string text = get("/metrics");
  EXPECT_THAT(text, HasSubstr("respite_upstream_latency_seconds_bucket{le=\"0.0001\"} 1\n"));
  EXPECT_THAT(text, HasSubstr("respite_upstream_latency_seconds_bucket{le=\"10\"} 2\n"));
  EXPECT_THAT(text, HasSubstr("respite_upstream_latency_seconds_bucket{le=\"+Inf\"} 3\n"));
  EXPECT_THAT(text, HasSubstr("respite_upstream_latency_seconds_count 3\n"));
}

TEST_F(AdminExchange, LabelsStayText) {
  registry.cache("a\"\\\n").count_refresh(metrics::Trigger::kEarly, metrics::Result::kDiscarded);
  registry.probes["p"] = metrics::ProbeState::kNoExpiry;
  registry.command("unused");
  const std::string text = get("/metrics");
  EXPECT_THAT(text,
              HasSubstr(R"(respite_refreshes_total{cache="a\"\\\n",trigger="early",result="discarded"} 1)"));
  EXPECT_THAT(text, HasSubstr(R"(respite_probe_state{probe="p",state="ok"} 0)"));
  EXPECT_THAT(text, HasSubstr(R"(respite_probe_state{probe="p",state="no_expiry"} 1)"));
  EXPECT_THAT(text, Not(HasSubstr("unused")));
}

}  // namespace
}  // namespace respite::admin
