#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>

#include "admin/exchange.h"
#include "metrics/registry.h"
#include "net/listener.h"

namespace respite::admin {

// Read-only HTTP on the event loop: /metrics, /healthz and /readyz. The loop and the registry outlive it.
// Destroying it closes its connections.
class Server {
 public:
  Server(net::Loop& loop, const metrics::Registry& registry, std::function<bool()> is_ready);
  ~Server();

  // Call once. Returns what went wrong, naming the address.
  [[nodiscard]] std::optional<std::string> listen(const net::Address& address);

 private:
  class Connection;

  void accept(std::unique_ptr<net::Stream> stream);
  void close(const Connection& connection);

  net::Loop& loop_;
  Subject subject_;
  std::list<Connection> connections_;  // oldest first
  std::optional<net::Listener> listener_;
};

}  // namespace respite::admin
