#include "cli/sidecar_client.h"

#include <memory>
#include <span>
#include <utility>

#include "config/files.h"
#include "config/values.h"
#include "net/connect.h"
#include "net/loop.h"
#include "net/timer.h"
#include "resp/reply.h"
#include "resp/writer.h"

namespace respite::cli {
namespace {

net::Address dialable(net::Address address) {
  if (address.host == "0.0.0.0") address.host = "127.0.0.1";
  if (address.host == "::") address.host = "::1";
  return address;
}

class Conversation final : private net::Stream::Handler {
 public:
  Conversation(net::Address address, std::span<const Words> commands)
      : address_(std::move(address)), commands_(commands) {}

  SidecarAnswer run(config::Duration patience) {
    net::Timer deadline(loop_, [&] { give_up("no answer within " + config::format_duration(patience)); });
    deadline.start_after(patience);
    const auto connecting = net::connect(loop_, address_, {}, [this](net::Connected stream) {
      if (!stream) return give_up(stream.error() + "; is it running, with the same `listen` setting?");
      stream_ = std::move(*stream);
      stream_->set_handler(*this);
      send_next();
    });
    loop_.run();
    return answer_;
  }

 private:
  static constexpr size_t kReadSize = size_t{16} << 10;

  void send_next() {
    resp::write_command(out_, std::vector<std::string_view>(commands_[0].begin(), commands_[0].end()));
    commands_ = commands_.subspan(1);
    stream_->wait_readable();
    on_writable();
  }

  void on_writable() override {
    const net::IoResult written = stream_->write(out_.view());
    // The reply, or its absence, says why.
    if (written.status == net::IoStatus::kError) return;
    out_.consume(written.bytes);
    if (!out_.empty()) stream_->wait_writable();
  }

  void on_readable() override {
    const net::IoResult got = stream_->read(in_.prepare(kReadSize));
    if (got.status == net::IoStatus::kEof) return give_up("it closed the connection");
    if (got.status == net::IoStatus::kError) return give_up(stream_->error());
    in_.commit(got.bytes);

    const resp::ReplyScanner::Status status = resp::ReplyScanner().scan(in_.view());
    if (status == resp::ReplyScanner::Status::kIncomplete) return stream_->wait_readable();
    if (status == resp::ReplyScanner::Status::kMalformed)
      return give_up("it does not speak Redis's protocol");
    const resp::Value reply(in_.view());
    if (reply.is_error() || commands_.empty()) return end({!reply.is_error(), std::string(reply.text())});
    in_.clear();
    send_next();
  }

  void give_up(const std::string& why) { end({.text = "the proxy at " + address_.text() + ": " + why}); }

  void end(SidecarAnswer answer) {
    answer_ = std::move(answer);
    stream_.reset();
    loop_.stop();
  }

  net::Loop loop_;
  net::Address address_;
  std::span<const Words> commands_;
  std::unique_ptr<net::Stream> stream_;
  resp::Buffer out_;
  resp::Buffer in_;
  SidecarAnswer answer_;
};

}  // namespace

SidecarAnswer ask_sidecar(const config::Settings& settings, std::vector<Words> commands) {
  if (settings.clients_must_authenticate()) {
    const bool as_upstream = settings.clients.password_file.empty();
    const std::string& file = as_upstream ? settings.upstream.password_file : settings.clients.password_file;
    const config::FileText password =
        file.empty() ? settings.upstream.password : config::read_password_file(file);
    if (!password) return {.text = password.error()};
    const bool has_user = as_upstream && !settings.upstream.user.empty();
    commands.insert(commands.begin(), {"AUTH", has_user ? settings.upstream.user : "default", *password});
  }
  // A seed takes several round trips, and the proxy's own error says more than a timeout here would.
  const config::Duration patience = 4 * settings.upstream.timeout + std::chrono::seconds(10);
  return Conversation(dialable(settings.listen.front()), commands).run(patience);
}

}  // namespace respite::cli
