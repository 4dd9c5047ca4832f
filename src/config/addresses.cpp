#include "config/addresses.h"

#include <arpa/inet.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <boost/url/pct_string_view.hpp>

namespace respite::config {
namespace {

constexpr uint16_t kRedisPort = 6379;
constexpr uint16_t kSentinelPort = 26379;

struct Scheme {
  std::string_view start;
  Topology topology;
  bool use_tls;
};

constexpr std::string_view kUnixScheme = "unix://";
constexpr auto kSchemes = std::to_array<Scheme>({
    {"redis://", Topology::kStandalone, false},
    {"rediss://", Topology::kStandalone, true},
    {"redis+sentinel://", Topology::kSentinel, false},
    {"rediss+sentinel://", Topology::kSentinel, true},
    {"redis+cluster://", Topology::kCluster, false},
    {"rediss+cluster://", Topology::kCluster, true},
    {kUnixScheme, Topology::kStandalone, false},
});

Problem parse_socket_path(std::string_view path, Address& value) {
  constexpr size_t kLongest = sizeof(sockaddr_un::sun_path) - 1;
  if (path.empty() || path.contains('\0')) return "needs the path of the socket";
  if (path.size() > kLongest) return "has a socket path longer than " + std::to_string(kLongest) + " bytes";
  value = {.path = std::string(path)};
  return std::nullopt;
}

bool is_host_name(std::string_view host) {
  return !host.empty() && std::ranges::all_of(host, [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '.' || byte == '-' || byte == '_';
  });
}

std::optional<in6_addr> to_ipv6(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET6, host.c_str(), &address) == 1 ? std::optional(address) : std::nullopt;
}

// With a `default_port` of 0, the port is required.
Problem parse_host_and_port(std::string_view text, uint16_t default_port, Address& value) {
  const size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  std::string host(text.substr(0, colon));
  const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
  if (is_bracketed) host = host.substr(1, host.size() - 2);
  const bool has_port = colon != std::string_view::npos;
  // Any host may be in brackets, so that "[$(POD_IP)]:9379" suits IPv4 and IPv6 alike.
  if (!(is_host_name(host) || (is_bracketed && to_ipv6(host))) || (!has_port && default_port == 0)) {
    return "needs a host and a port, such as 127.0.0.1:6379, [::1]:6379 or redis.example:6379";
  }
  const auto port = has_port ? to_number(text.substr(colon + 1), 1, UINT16_MAX) : default_port;
  if (!port) return "needs a port from 1 to 65535";
  value = {.host = host, .port = static_cast<uint16_t>(*port)};
  return std::nullopt;
}

Problem percent_decode(std::string_view text, std::string& value) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  if (!encoded) return "has a % that starts no escape; write it as %25";
  value = encoded->decode();
  return std::nullopt;
}

// The credentials end at the last @, so a password with an unescaped / or @ works too.
Problem take_credentials(std::string_view& rest, Upstream& value) {
  const size_t at = rest.rfind('@');
  if (at == std::string_view::npos || rest.starts_with('/')) return std::nullopt;
  const std::string_view credentials = rest.substr(0, at);
  rest.remove_prefix(at + 1);
  const size_t colon = credentials.find(':');
  if (Problem problem = percent_decode(credentials.substr(0, colon), value.user)) return problem;
  if (colon == std::string_view::npos) return std::nullopt;
  return percent_decode(credentials.substr(colon + 1), value.password);
}

Problem parse_hosts_and_path(std::string_view rest, Upstream& value) {
  const size_t slash = rest.find('/');
  const std::string_view path = slash == std::string_view::npos ? "" : rest.substr(slash + 1);
  const bool is_sentinel = value.topology == Topology::kSentinel;
  for (const std::string& host : split(rest.substr(0, slash), ',')) {
    Address& address = value.addresses.emplace_back();
    if (Problem problem = parse_host_and_port(host, is_sentinel ? kSentinelPort : kRedisPort, address)) {
      return problem;
    }
  }
  if (value.topology == Topology::kStandalone && value.addresses.size() > 1) {
    return "has several hosts, which needs redis+sentinel:// or redis+cluster://";
  }
  if (is_sentinel) {
    if (path.empty() || path.contains('/')) {
      return "must end in the primary's name, as in redis+sentinel://host:26379/mymaster";
    }
    return percent_decode(path, value.primary_name);
  }
  if (!path.empty() && path != "0") return "cannot name a database: put it in the app's address for Respite";
  return std::nullopt;
}

}  // namespace

Problem parse_address(std::string_view text, Address& value) {
  if (text.starts_with(kUnixScheme)) return parse_socket_path(text.substr(kUnixScheme.size()), value);
  if (text.starts_with("unix:")) return parse_socket_path(text.substr(text.find(':') + 1), value);
  return parse_host_and_port(text, 0, value);
}

bool is_private(const Address& address) {
  if (!address.path.empty() || address.host == "localhost") return true;
  if (const auto ipv6 = to_ipv6(address.host)) return IN6_IS_ADDR_LOOPBACK(&*ipv6);
  in_addr ipv4{};
  return inet_pton(AF_INET, address.host.c_str(), &ipv4) == 1 && ntohl(ipv4.s_addr) >> 24 == IN_LOOPBACKNET;
}

Problem parse_url(std::string_view text, Upstream& value) {
  const auto scheme =
      std::ranges::find_if(kSchemes, [&](auto& each) { return text.starts_with(each.start); });
  if (scheme == kSchemes.end()) {
    return "must start with redis://, rediss://, unix://, redis[s]+sentinel:// or redis[s]+cluster://";
  }
  value.topology = scheme->topology;
  value.use_tls = scheme->use_tls;
  value.addresses.clear();

  std::string_view rest = text.substr(scheme->start.size());
  if (Problem problem = take_credentials(rest, value)) return problem;
  if (rest.find_first_of("?#") != std::string_view::npos) {
    return "takes no ?options: use the other settings under upstream";
  }
  if (scheme->start == kUnixScheme) return parse_socket_path(rest, value.addresses.emplace_back());
  return parse_hosts_and_path(rest, value);
}

std::string format_url(const Upstream& value) {
  const auto scheme = std::ranges::find_if(kSchemes, [&](const Scheme& each) {
    return each.topology == value.topology && each.use_tls == value.use_tls;
  });
  const std::string& path = value.addresses.front().path;
  std::string url(path.empty() ? scheme->start : kUnixScheme);
  url += value.user + (value.password.empty() ? "" : ":***");
  if (!value.user.empty() || !value.password.empty()) url += '@';
  if (!path.empty()) return url + path;

  for (const Address& address : value.addresses) url += address.text() + ',';
  url.pop_back();
  return value.primary_name.empty() ? url : url + '/' + value.primary_name;
}

}  // namespace respite::config
