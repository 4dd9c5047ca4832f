#include "net/listener.h"

#include <spdlog/spdlog.h>

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <cstring>
#include <filesystem>

#include "net/endpoint.h"

namespace respite::net {
namespace {

constexpr std::chrono::milliseconds kAcceptPause{100};
constexpr int kMostAcceptsATurn = 64;

// Throws. Listeners are made at start-up, where a lookup may block.
Endpoint listening_endpoint(boost::asio::io_context& context, const Address& address) {
  if (!address.is_unix()) {
    using Lookup = boost::asio::ip::tcp::resolver;
    return Lookup(context).resolve(address.host, std::to_string(address.port), Lookup::passive)->endpoint();
  }
  boost::system::error_code error;
  Endpoint endpoint = to_endpoint(address, error);
  if (error) throw boost::system::system_error(error);
  Socket(context).connect(endpoint, error);
  std::error_code ignored;
  if (error == boost::asio::error::connection_refused && std::filesystem::is_socket(address.path, ignored)) {
    std::filesystem::remove(address.path, ignored);
  }
  return endpoint;
}

}  // namespace

// Asio's handlers share it, since they can outlast the listener.
class Listener::Acceptor : public std::enable_shared_from_this<Acceptor> {
 public:
  Acceptor(Loop& loop, const Endpoint& endpoint, OnAccept on_accept)
      : loop_(loop),
        acceptor_(loop.context(), endpoint),
        pause_(loop.context()),
        on_accept_(std::move(on_accept)) {
    acceptor_.non_blocking(true);
    tune_socket(acceptor_.native_handle());
  }

  [[nodiscard]] uint16_t port() const {
    const Endpoint bound = acceptor_.local_endpoint();
    boost::asio::ip::tcp::endpoint tcp;
    std::memcpy(tcp.data(), bound.data(), bound.size());
    return tcp.port();
  }

  void accept() {
    if (!acceptor_.is_open()) return;
    acceptor_.async_wait(Socket::wait_read,
                         [self = shared_from_this()](boost::system::error_code) { self->accept_waiting(); });
  }

  void close() {
    boost::system::error_code ignored;
    acceptor_.close(ignored);
  }

 private:
  // Asio's own accept would add each socket to its epoll set, only for it to be taken out again.
  void accept_waiting() {
    for (int accepted = 0; accepted < kMostAcceptsATurn && acceptor_.is_open(); ++accepted) {
      const int fd = accept4(acceptor_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC);
      if (fd < 0 && (errno == EAGAIN || errno == ECONNABORTED)) break;
      if (fd < 0) return pause({errno, boost::system::system_category()});
      is_failing_ = false;
      on_accept_(std::make_unique<Stream>(loop_, fd));
    }
    accept();
  }

  void pause(boost::system::error_code error) {
    if (!std::exchange(is_failing_, true)) spdlog::warn("cannot accept connections: {}", error.message());
    pause_.expires_after(kAcceptPause);
    pause_.async_wait([self = shared_from_this()](boost::system::error_code) { self->accept(); });
  }

  Loop& loop_;
  boost::asio::basic_socket_acceptor<boost::asio::generic::stream_protocol> acceptor_;
  boost::asio::steady_timer pause_;
  OnAccept on_accept_;
  bool is_failing_ = false;
};

Listener::Listener(Loop& loop, const Address& address, OnAccept on_accept) : address_(address) {
  try {
    acceptor_ =
        std::make_shared<Acceptor>(loop, listening_endpoint(loop.context(), address), std::move(on_accept));
  } catch (const boost::system::system_error& failure) {
    error_ = failure.code().message();
    return;
  }
  if (!address_.is_unix()) address_.port = acceptor_->port();
  acceptor_->accept();
}

Listener::~Listener() {
  if (!acceptor_) return;
  acceptor_->close();
  std::error_code ignored;
  if (address_.is_unix()) std::filesystem::remove(address_.path, ignored);
}

}  // namespace respite::net
