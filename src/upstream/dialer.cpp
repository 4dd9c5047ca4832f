#include "upstream/dialer.h"

#include <cstdlib>
#include <vector>

#include "config/files.h"
#include "resp/reply.h"
#include "resp/writer.h"

namespace respite::upstream {
namespace {

constexpr long kOldestMajorVersion = 7;
constexpr size_t kLargestGreeting = size_t{64} << 10;

// An error may quote the command that caused it, and HELLO holds the password.
std::string explain_refused_hello(resp::Value error, const std::string& password) {
  const std::string text(error.text());
  if (error.is_error("WRONGPASS")) return "it refused the user name or password (WRONGPASS)";
  if (error.is_error("NOAUTH")) return "it needs a password, and none is set (NOAUTH)";
  if (text.starts_with("ERR unknown command"))
    return "it does not know HELLO: Respite needs Redis 7.0 or later";
  if (!password.empty() && text.contains(password.substr(0, 16))) return "it refused HELLO";
  return "it said: " + text;
}

}  // namespace

class Dialer::Handshake final : public net::Connecting, net::Stream::Handler {
 public:
  Handshake(Dialer& dialer, const net::Address& address, Mode mode, Done done)
      : dialer_(dialer), mode_(mode), done_(std::move(done)) {
    connecting_ = net::connect(dialer.loop_, address, dialer.tls_.get(), [this](net::Connected stream) {
      if (!stream) return fail(stream.error());
      result_.stream = std::move(*stream);
      greet();
    });
  }

 private:
  void greet() {
    if (const std::string error = dialer_.read_password(); !error.empty()) return fail(error);
    const Credentials& login = dialer_.credentials_;
    std::vector<std::string_view> hello{"HELLO", mode_.protocol == resp::Protocol::kResp3 ? "3" : "2"};
    if (!login.password.empty()) {
      hello.insert(hello.end(),
                   {"AUTH", login.user.empty() ? std::string_view("default") : login.user, login.password});
    }
    hello.insert(hello.end(), {"SETNAME", "respite"});
    resp::write_command(out_, hello);
    if (mode_.db != 0) ask({"SELECT", std::to_string(mode_.db)});
    if (mode_.tracking) ask({"CLIENT", "TRACKING", "ON"});
    result_.stream->set_handler(*this);
    result_.stream->wait_readable();
    on_writable();
  }

  void ask(std::initializer_list<std::string_view> command) {
    resp::write_command(out_, command);
    ++replies_owed_;
  }

  // A failed write is left for the read to report, since the server may have said why it hung up.
  void on_writable() override {
    const net::IoResult written = result_.stream->write(out_.view());
    out_.consume(written.bytes);
    if (!out_.empty() && written.status <= net::IoStatus::kWouldBlock) result_.stream->wait_writable();
  }

  void on_readable() override {
    const net::IoResult read = result_.stream->read(in_.prepare(1024));
    // With TLS, an error may be the server's verdict on our certificate.
    if (read.status == net::IoStatus::kError && dialer_.tls_) return fail(result_.stream->error());
    if (read.status > net::IoStatus::kWouldBlock) {
      return fail(std::string("it hung up instead of answering HELLO") +
                  (dialer_.tls_ ? "" : " (it is stopping, or needs rediss://)"));
    }
    in_.commit(read.bytes);
    while (replies_owed_ > 0) {
      const auto status = scanner_.scan(in_.view());
      if (status == resp::ReplyScanner::Status::kMalformed || in_.size() > kLargestGreeting) {
        return fail("it does not speak the Redis protocol");
      }
      if (status == resp::ReplyScanner::Status::kIncomplete) return result_.stream->wait_readable();
      const resp::Value reply(in_.view().substr(0, scanner_.size()));
      in_.consume(scanner_.size());
      if (reply.type() == '>') continue;
      --replies_owed_;
      const std::string error = std::exchange(is_greeted_, true) ? judge_mode(reply) : judge_hello(reply);
      if (!error.empty()) return fail(error);
    }
    // The first bytes of a push would be lost with this buffer.
    if (!in_.empty()) return fail("it sent more than was asked");
    finish();
  }

  std::string judge_hello(resp::Value reply) {
    if (reply.is_error()) return explain_refused_hello(reply, dialer_.credentials_.password);
    result_.greeting = {
        .facts = {std::string(reply.field("server").text()), std::string(reply.field("version").text())},
        .mode = std::string(reply.field("mode").text()),
        .is_replica = reply.field("role").text() == "replica",
        .client_id = reply.field("id").integer(),
        .peer = result_.stream->peer_address()};
    const std::string& version = result_.greeting.facts.version;
    if (std::strtol(version.c_str(), nullptr, 10) >= kOldestMajorVersion) return {};
    return "it is version " + version + ": Respite needs Redis 7.0 or later";
  }

  std::string judge_mode(resp::Value reply) {
    result_.mode_refused = reply.is_error();
    return result_.mode_refused ? std::string(reply.text()) : std::string();
  }

  void fail(const std::string& error) {
    result_.error = error;
    result_.stream.reset();
    finish();
  }

  void finish() { std::exchange(done_, nullptr)(std::move(result_)); }

  Dialer& dialer_;
  Mode mode_;
  Done done_;
  std::unique_ptr<net::Connecting> connecting_;
  Dialled result_;
  resp::Buffer out_;
  resp::Buffer in_;
  resp::ReplyScanner scanner_;
  int replies_owed_ = 1;
  bool is_greeted_ = false;
};

Dialer::Dialer(net::Loop& loop, const config::Upstream& settings, Credentials credentials,
               std::string password_file)
    : loop_(loop), credentials_(std::move(credentials)), password_file_(std::move(password_file)) {
  const config::Tls& tls = settings.tls;
  if (settings.use_tls) {
    tls_ = std::make_unique<net::Tls>(
        net::TlsOptions{tls.ca_file, tls.cert_file, tls.key_file, tls.server_name});
  }
  // Clients may log in before any connection is made. An error is reported by the first that is.
  read_password();
}

std::unique_ptr<net::Connecting> Dialer::dial(const net::Address& address, Mode mode, Done done) {
  return std::make_unique<Handshake>(*this, address, mode, std::move(done));
}

std::string Dialer::read_password() {
  if (password_file_.empty()) return {};
  config::FileText file = config::read_password_file(password_file_);
  if (!file) return file.error();
  credentials_.password = std::move(*file);
  return {};
}

}  // namespace respite::upstream
