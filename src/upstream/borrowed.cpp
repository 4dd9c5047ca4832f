#include "upstream/borrowed.h"

namespace respite::upstream {

Borrowed::Borrowed(Node& node, const Route& route, DedicatedHandler& handler, std::shared_ptr<void> permit)
    : node_(node),
      handler_(handler),
      mode_{route.db, route.protocol},
      connection_(node.pool().lend(mode_, *this)),
      permit_(std::move(permit)) {}

Borrowed::~Borrowed() {
  connection_.options().mode = mode_;
  node_.pool().take_back(connection_, is_clean_);
}

resp::Buffer& Borrowed::begin(const Route& route) {
  if (is_streaming_) return connection_.begin();
  if (mode_.db != route.db) connection_.tell({"SELECT", std::to_string(route.db)});
  if (mode_.protocol != route.protocol) {
    connection_.tell({"HELLO", route.protocol == resp::Protocol::kResp3 ? "3" : "2"});
  }
  mode_ = {route.db, route.protocol};
  return connection_.begin();
}

void Borrowed::commit(ReplySink& sink, uint64_t tag, uint32_t commands,
                      std::chrono::milliseconds blocks_for) {
  is_streaming_ = false;
  connection_.commit(sink, tag, commands, blocks_for);
}

void Borrowed::send() {
  is_streaming_ = true;
  connection_.send();
}

std::optional<int64_t> Borrowed::client_id() const {
  return connection_.is_open() ? std::optional(connection_.greeting().client_id) : std::nullopt;
}

void Borrowed::on_needed(Connection& connection) {
  if (!end_cause_.empty()) return connection.fail(std::string(end_cause_));
  if (!node_.serve(connection)) end(std::string(node_.outage()), Failure::kNotSent);
}

void Borrowed::on_lost(Connection& /*connection*/, const Loss& loss) {
  const bool was_open = connection_.greeting().client_id != 0;
  end(loss.cause, was_open ? Failure::kMayHaveRun : Failure::kNotSent, loss.kind == Loss::Kind::kTimeout);
}

void Borrowed::end(const std::string& cause, Failure failure, bool is_outage) {
  end_cause_ = cause;
  const std::weak_ptr<bool> life = life_;
  if (is_outage) node_.go_down(cause);
  if (life.expired()) return;
  connection_.fail(cause);
  if (life.expired()) return;
  handler_.on_closed({failure_frame(cause, failure), failure});
}

void Borrowed::on_unasked(Connection& connection, std::string_view frame) {
  if (is_streaming_ && !connection.owes_replies()) return handler_.on_frame(frame);
  if (frame[0] == '>') return handler_.on_push(frame);
  connection.lose_soon({Loss::Kind::kClosed, "it sent more than was asked"});
}

}  // namespace respite::upstream
