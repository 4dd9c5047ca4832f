#include "net/connect.h"

#include <boost/asio/io_context.hpp>
#include <deque>

#include "net/endpoint.h"
#include "net/resolver.h"
#include "net/timer.h"
#include "net/tls.h"

namespace respite::net {
namespace {

// How long one of a name's addresses may stay silent while others are left to try.
constexpr std::chrono::milliseconds kPatiencePerAddress{400};

class Attempt final : public Connecting, Stream::Handler {
 public:
  Attempt(Loop& loop, Address address, Tls* tls, OnConnect done)
      : loop_(loop),
        address_(std::move(address)),
        tls_(tls),
        done_(std::move(done)),
        socket_(loop.context()),
        next_address_(loop, [this] { dial_next(); }) {
    loop_.post(while_current([this] { resolve(); }));
  }

 private:
  // Wraps a step so that it does nothing once the attempt is destroyed or has moved to another address.
  template <typename Step>
  struct Guarded {
    void operator()(const auto&... arguments) const {
      if (!token.expired()) step(arguments...);
    }
    std::weak_ptr<bool> token;
    Step step;
  };
  template <typename Step>
  Guarded<Step> while_current(Step step) {
    return {token_, std::move(step)};
  }

  void resolve() {
    boost::system::error_code not_numeric;
    if (!address_.is_unix()) boost::asio::ip::make_address(address_.host, not_numeric);
    if (!not_numeric) {
      untried_.push_back(address_);
      return dial_next();
    }
    loop_.resolver().resolve(address_.host, while_current([this](const auto& hosts) { dial_found(hosts); }));
  }

  void dial_found(const Resolver::Found& hosts) {
    if (!hosts) return fail(hosts.error());
    for (const std::string& host : *hosts) untried_.push_back({.host = host, .port = address_.port});
    dial_next();
  }

  void dial_next() {
    token_ = std::make_shared<bool>();
    boost::system::error_code error;
    const Endpoint endpoint = to_endpoint(untried_.front(), error);
    untried_.pop_front();
    if (error) return on_dialled(error);
    if (!untried_.empty()) next_address_.start_after(kPatiencePerAddress);
    socket_.close(error);
    socket_.async_connect(endpoint,
                          while_current([this](boost::system::error_code result) { on_dialled(result); }));
  }

  void on_dialled(boost::system::error_code error) {
    next_address_.cancel();
    if (error) return untried_.empty() ? fail(error.message()) : dial_next();
    tune_socket(socket_.native_handle());
    if (tls_ == nullptr) return finish(std::make_unique<Stream>(loop_, socket_.release()));
    if (const std::string problem = tls_->refresh(); !problem.empty()) return fail(problem);
    securing_ = tls_->wrap(loop_, socket_.release(), address_.host);
    securing_->set_handler(*this);
    secure();
  }

  void on_readable() override { secure(); }
  void on_writable() override { secure(); }

  void secure() {
    const IoStatus status = securing_->handshake();
    if (status == IoStatus::kOk) return finish(std::move(securing_));
    if (status != IoStatus::kWouldBlock) fail(securing_->error());
  }

  void finish(Connected result) { std::exchange(done_, nullptr)(std::move(result)); }
  void fail(const std::string& cause) { finish(std::unexpected(cause)); }

  Loop& loop_;
  Address address_;
  Tls* tls_;
  OnConnect done_;
  std::shared_ptr<bool> token_ = std::make_shared<bool>();
  std::deque<Address> untried_;
  Socket socket_;
  Timer next_address_;
  std::unique_ptr<TlsStream> securing_;
};

}  // namespace

std::unique_ptr<Connecting> connect(Loop& loop, const Address& address, Tls* tls, OnConnect done) {
  return std::make_unique<Attempt>(loop, address, tls, std::move(done));
}

}  // namespace respite::net
