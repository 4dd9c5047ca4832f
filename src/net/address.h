#pragma once

#include <cstdint>
#include <string>

namespace respite::net {

// A TCP host and port or, when `path` is set, a Unix socket.
struct Address {
  std::string host;  // A name or a number, without brackets.
  uint16_t port = 0;
  std::string path;

  [[nodiscard]] bool is_unix() const { return !path.empty(); }
  // "host:port", "[::1]:port" or "unix:/path".
  [[nodiscard]] std::string text() const {
    if (is_unix()) return "unix:" + path;
    return (host.contains(':') ? "[" + host + "]" : host) + ":" + std::to_string(port);
  }

  bool operator==(const Address&) const = default;
};

}  // namespace respite::net
