#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/buffer_guard.h"
#include "client/services.h"
#include "net/listener.h"
#include "net/timer.h"

namespace respite::client {

class Connection;

// Accepts clients, owns their connections, and keeps them all together within the limits.
class Server {
 public:
  using Connections = std::map<uint64_t, std::unique_ptr<Connection>>;

  explicit Server(const Services& services);
  ~Server();

  // Opens every `listen` address. Returns why it could not.
  std::optional<std::string> listen();

  // Stops accepting, and has every client finish. Call it repeatedly until `connections` is empty.
  void drain();

  [[nodiscard]] const Connections& connections() const { return connections_; }
  // Null unless that client is still being served.
  Connection* find(uint64_t id);
  // False until the first attempt to reach Redis has ended. Requests wait for that.
  [[nodiscard]] bool has_started() const { return started_; }

  void destroy(Connection& connection);
  BufferGuard& buffers() { return buffers_; }

 private:
  void accept(std::unique_ptr<net::Stream> stream);
  void sweep();

  Shared shared_;
  std::vector<std::unique_ptr<net::Listener>> listeners_;
  Connections connections_;
  uint64_t last_id_ = 0;
  bool started_ = false;
  net::Timer sweeper_;
  BufferGuard buffers_;
};

}  // namespace respite::client
