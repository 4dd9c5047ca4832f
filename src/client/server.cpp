#include "client/server.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "client/connection.h"

namespace respite::client {
namespace {

constexpr std::chrono::seconds kSweepInterval{1};

size_t bytes_held_by(const Connection& connection) {
  return connection.requests_buffered() + connection.replies_buffered();
}

}  // namespace

Server::Server(const Services& services)
    : shared_{services, *this},
      sweeper_(services.loop, [this] { sweep(); }),
      shedder_(services.loop, [this] { shed_largest(); }) {
  sweeper_.start_after(kSweepInterval);
  shared_.router.when_first_attempt_ends([this] {
    started_ = true;
    for (auto& [id, connection] : connections_) connection->resume();
  });

  const config::Limits& limits = shared_.settings.limits;
  metrics::Registry& registry = shared_.registry;
  registry.clients = [this] { return static_cast<double>(connections_.size()); };
  registry.watch_limit("clients", limits.clients, registry.clients);
  registry.watch_limit("buffers", limits.buffers,
                       [] { return static_cast<double>(resp::Buffer::bytes_in_use()); });
  registry.watch_limit("client_buffer", limits.client_buffer, [this] {
    size_t most = 0;
    for (const auto& [id, connection] : connections_) most = std::max(most, bytes_held_by(*connection));
    return static_cast<double>(most);
  });
}

Server::~Server() = default;

std::optional<std::string> Server::listen() {
  for (const net::Address& address : shared_.settings.listen) {
    const auto& listener = listeners_.emplace_back(std::make_unique<net::Listener>(
        shared_.loop, address, [this](std::unique_ptr<net::Stream> stream) { accept(std::move(stream)); }));
    if (!listener->error().empty()) return "Cannot listen on " + address.text() + ": " + listener->error();
    spdlog::info("Listening on {}", listener->address().text());
  }
  return std::nullopt;
}

void Server::accept(std::unique_ptr<net::Stream> stream) {
  if (connections_.size() >= shared_.settings.limits.clients) {
    stream->write(limit_error(shared_, "clients"));
    return;
  }
  ++last_id_;
  connections_.emplace_hint(connections_.end(), last_id_,
                            std::make_unique<Connection>(shared_, std::move(stream), last_id_));
}

void Server::drain() {
  listeners_.clear();
  for (auto& [id, connection] : connections_) connection->end_input();
}

Connection* Server::find(uint64_t id) {
  const auto found = connections_.find(id);
  return found != connections_.end() && found->second->is_open() ? found->second.get() : nullptr;
}

void Server::destroy(Connection& connection) {
  const uint64_t id = connection.session().profile.id;
  connections_.erase(id);
}

void Server::shed_largest() {
  const size_t limit = shared_.settings.limits.buffers;
  const size_t used = resp::Buffer::bytes_in_use();
  if (used <= limit) return;
  std::vector<Connection*> holders;
  for (auto& [id, connection] : connections_) holders.push_back(connection.get());
  std::sort(holders.begin(), holders.end(),
            [](const Connection* a, const Connection* b) { return bytes_held_by(*a) > bytes_held_by(*b); });

  size_t freed = 0;
  for (Connection* connection : holders) {
    // A client far below an even share is not the cause: the rest is on its way to or from Redis.
    const size_t held = bytes_held_by(*connection);
    if (freed >= used - limit || held <= limit / 16 / holders.size()) break;
    freed += held;
    connection->finish_past_limit("buffers");
    if (connection->replies_buffered() > held / 2) connection->close();
  }
}

void Server::sweep() {
  for (auto& [id, connection] : connections_) connection->sweep();
  resp::Buffer::shrink_pool();
  sweeper_.start_after(kSweepInterval);
}

}  // namespace respite::client
