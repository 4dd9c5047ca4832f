#include "client/batched.h"

#include "client/own_connection.h"

namespace respite::client {
namespace {

void finish_only_command(dispatch::Batch& batch, std::span<const resp::Value> replies, const Callback& done) {
  resp::Buffer reply;
  batch.finish(0, replies, reply);
  done({reply.view()});
}

}  // namespace

BatchedCommand::BatchedCommand(Session& session, const command::Request& request)
    : session_(session),
      batch_(std::make_shared<dispatch::Batch>(session.dispatcher)),
      commands_(static_cast<uint32_t>(batch_->add(request, wire_))) {}

void BatchedCommand::send(Callback done) {
  if (commands_ == 0 || (session_.is_watching() && session_.is_tracking())) {
    return send_on_own_connection(std::move(done));
  }
  const bool wrapped = commands_ > 1;
  auto finish = [batch = batch_, wrapped, count = commands_,
                 done = std::move(done)](const upstream::Reply& reply) {
    const resp::Value value(reply.frame);
    if (reply.failed()) return done(reply);
    if (wrapped && value.is_aggregate()) return finish_only_command(*batch, value.elements(), done);
    // The client sent no MULTI, so it gets the cause of an EXECABORT instead.
    const resp::Value only = reply.first_error.empty() ? value : resp::Value(reply.first_error);
    finish_only_command(*batch, std::vector(count, only), done);
  };
  if (wrapped) {
    session_.send(route(), encode({"MULTI"}).append(wire_.view()) + encode({"EXEC"}), commands_ + 2, finish);
  } else {
    session_.send(route(), wire_.view(), 1, finish);
  }
}

void BatchedCommand::send_on_own_connection(Callback done, std::chrono::milliseconds blocks_for) {
  if (commands_ == 0) return finish_only_command(*batch_, {}, done);
  OwnConnection& own = session_.own();
  if (!own.open(route(), done)) return;
  own.tracking().before_command(route());

  Gather replies([batch = batch_, done = std::move(done)](const std::vector<std::string>& frames) {
    finish_only_command(*batch, std::vector<resp::Value>(frames.begin(), frames.end()), done);
  });
  for (resp::Value::Iterator at(wire_.view()); at != resp::Value().end(); ++at) {
    own.link().send(route(), (*at).frame(), 1, replies.next(), blocks_for);
  }
}

}  // namespace respite::client
