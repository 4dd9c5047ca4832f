#include "upstream/scout.h"

#include <algorithm>

#include "resp/writer.h"

namespace respite::upstream {
namespace {

// A silent server gets this long while others may know. Only after all were too slow do they get the timeout.
constexpr std::chrono::milliseconds kScoutPatience{700};

}  // namespace

Scout::Scout(net::Loop& loop, Dialer& dialer, std::chrono::milliseconds timeout, Listener& listener,
             std::vector<std::string> question, std::string channel)
    : dialer_(dialer),
      listener_(listener),
      timeout_(timeout),
      question_(std::move(question)),
      channel_(std::move(channel)),
      connection_(loop, *this, {.mode = {.protocol = resp::Protocol::kResp3}, .timeout = timeout}) {}

void Scout::ask(const std::vector<net::Address>& servers) {
  if (tries_left_ > 0) return;
  servers_ = servers;
  tries_left_ = servers_.size();
  const bool is_listed = std::ranges::contains(servers_, current_);
  if (std::exchange(is_distrusted_, false) || !is_listed || connection_.is_closed()) turn_to_next();
  put_question();
}

void Scout::turn_to_next() {
  connection_.cancel();
  current_ = servers_[next_++ % servers_.size()];
}

void Scout::put_question() {
  const bool is_hurried = !is_patient_ && servers_.size() > 1;
  connection_.options().timeout = is_hurried ? std::min(timeout_, kScoutPatience) : timeout_;
  const bool is_new = connection_.is_closed();
  resp::write_command(connection_.begin(), std::vector<std::string_view>(question_.begin(), question_.end()));
  connection_.commit(*this, 0);
  if (is_new && !channel_.empty()) {
    resp::write_command(connection_.begin(), {"SUBSCRIBE", channel_});
    connection_.send();
  }
}

void Scout::on_needed(Connection& connection) { connection.open(dialer_, current_); }

void Scout::on_lost(Connection& connection, const Loss& loss) {
  connection.cancel();
  if (tries_left_ == 0) return;
  if (tries_left_ == 1) is_patient_ = loss.kind == Loss::Kind::kTimeout && !is_patient_;
  give_up_on_server(loss.cause);
}

void Scout::on_unasked(Connection& /*connection*/, std::string_view frame) {
  if (resp::Value(frame)[0].text() == "message") listener_.on_push();
}

void Scout::on_reply(uint64_t /*tag*/, const Reply& reply) {
  const resp::Value answer(reply.frame);
  const std::string problem =
      answer.is_error() ? "it said: " + std::string(answer.text()) : listener_.on_answer(answer, current_);
  if (!problem.empty()) return give_up_on_server(problem);
  tries_left_ = 0;
  is_patient_ = is_distrusted_ = false;
}

void Scout::give_up_on_server(const std::string& cause) {
  connection_.cancel();
  if (--tries_left_ == 0) return listener_.on_no_answer(current_.text() + ": " + cause);
  turn_to_next();
  put_question();
}

}  // namespace respite::upstream
