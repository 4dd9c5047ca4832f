#include "client/server.h"

#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>

#include "client/connection.h"
#include "resp/writer.h"

namespace respite::client {
namespace {

constexpr std::chrono::seconds kSweepInterval{1};
constexpr size_t kMostKeyPositionsKept = 65536;

size_t bytes_held_by(const Connection& connection) {
  return connection.requests_buffered() + connection.replies_buffered();
}

// Without a few files to spare, Respite could neither reach Redis nor answer a health check. The kernel hands
// out the lowest free number, so the highest ones are kept for that.
bool is_reserved(int fd) {
  constexpr rlim_t kReservedFiles = 128;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return static_cast<rlim_t>(fd) >= files.rlim_cur - std::min(kReservedFiles, files.rlim_cur / 4);
}

}  // namespace

Server::Server(const Services& services)
    : shared_{services, *this}, sweeper_(services.loop, [this] { sweep(); }), buffers_(shared_) {
  sweeper_.start_after(kSweepInterval);
  shared_.router.when_first_attempt_ends([this] {
    started_ = true;
    for (auto& [id, connection] : connections_) connection->resume();
  });

  const config::Limits& limits = shared_.settings.limits;
  metrics::Registry& registry = shared_.registry;
  registry.clients = [this] { return static_cast<double>(connections_.size()); };
  registry.watch_limit("clients", limits.clients, registry.clients);
  registry.watch_limit("buffers", limits.buffers, [this] { return static_cast<double>(buffers_.used()); });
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
  if (is_reserved(stream->fd())) {
    shared_.registry.count_error(metrics::Cause::kLimit);
    stream->write(resp::error_frame("ERR respite: too many clients for its limit on open files (ulimit -n)"));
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

void Server::sweep() {
  for (auto& [id, connection] : connections_) connection->sweep();
  if (shared_.key_positions.capacity() > kMostKeyPositionsKept)
    shared_.key_positions = std::vector<uint32_t>();
  buffers_.sweep();
  resp::Buffer::shrink_pool();
  sweeper_.start_after(kSweepInterval);
}

}  // namespace respite::client
