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
  OwnConnection& own = session_.own();
  if (commands_ == 0 || (own.is_watching() && own.tracking().is_on())) {
    return send_on_own_connection(std::move(done));
  }
  const bool wrapped = commands_ > 1;
  auto finish = [batch = batch_, wrapped, done = std::move(done)](const upstream::Reply& reply) {
    const resp::Value value(reply.frame);
    if (reply.failed() || (wrapped && !value.is_aggregate())) return done(reply);
    finish_only_command(*batch, wrapped ? value.elements() : std::vector{value}, done);
  };
  if (wrapped) {
    own.send(route(), encode({"MULTI"}).append(wire_.view()) + encode({"EXEC"}), commands_ + 2, finish);
  } else {
    own.send(route(), wire_.view(), 1, finish);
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
