#include "admin/server.h"

#include <array>

#include "net/timer.h"

namespace respite::admin {
namespace {

constexpr size_t kMaxConnections = 64;
constexpr auto kConnectionLifetime = std::chrono::seconds(5);

}  // namespace

// Answers one request. It then reads until the peer closes, since closing with bytes unread would reset the
// connection and could lose the response.
class Server::Connection final : net::Stream::Handler {
 public:
  Connection(Server& server, std::unique_ptr<net::Stream> stream)
      : server_(server),
        stream_(std::move(stream)),
        exchange_(server.subject_),
        deadline_(server.loop_, [this] { server_.close(*this); }) {
    deadline_.start_after(kConnectionLifetime);
    stream_->set_handler(*this);
    stream_->wait_readable();
  }

 private:
  static bool has_ended(net::IoResult result) {
    return result.status == net::IoStatus::kEof || result.status == net::IoStatus::kError;
  }

  void on_readable() override {
    std::array<char, 4096> chunk;
    const net::IoResult result = stream_->read(chunk);
    if (has_ended(result)) return server_.close(*this);
    if (!response_ && result.bytes > 0) {
      response_ = exchange_.feed({chunk.data(), result.bytes});
      if (response_) return on_writable();
    }
    stream_->wait_readable();
  }

  void on_writable() override {
    const net::IoResult result = stream_->write(std::string_view(*response_).substr(sent_));
    if (has_ended(result)) return server_.close(*this);
    sent_ += result.bytes;
    if (sent_ < response_->size()) return stream_->wait_writable();
    stream_->shutdown_write();
    stream_->wait_readable();
  }

  Server& server_;
  std::unique_ptr<net::Stream> stream_;
  Exchange exchange_;
  net::Timer deadline_;
  std::optional<std::string> response_;
  size_t sent_ = 0;
};

Server::Server(net::Loop& loop, const metrics::Registry& registry, std::function<bool()> is_ready)
    : loop_(loop), subject_{registry, std::move(is_ready)} {}

Server::~Server() = default;

std::optional<std::string> Server::listen(const net::Address& address) {
  listener_.emplace(loop_, address,
                    [this](std::unique_ptr<net::Stream> stream) { accept(std::move(stream)); });
  if (listener_->error().empty()) return std::nullopt;
  return "admin: cannot listen on " + address.text() + ": " + listener_->error();
}

void Server::accept(std::unique_ptr<net::Stream> stream) {
  // The oldest makes way, so that idle connections cannot keep a health check out.
  if (connections_.size() == kMaxConnections) connections_.pop_front();
  connections_.emplace_back(*this, std::move(stream));
}

void Server::close(const Connection& connection) {
  connections_.remove_if([&](const Connection& each) { return &each == &connection; });
}

}  // namespace respite::admin
