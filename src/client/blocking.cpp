#include "client/blocking.h"

#include <algorithm>

#include "client/batched.h"
#include "client/connection.h"
#include "client/own_connection.h"
#include "resp/writer.h"

namespace respite::client {
namespace {

// One of Respite's own keys that lives on the given primary.
std::string marker_key(const Shared& shared, size_t shard) {
  const std::string stem = std::string(shared.prefix.text()).append(prefix::kOwnKeys) + ":wait:";
  // Enough tries to find a primary that has a single slot.
  constexpr size_t kTries = 32 * upstream::kSlotCount;
  size_t number = 0;
  while (number < kTries && shared.router.shard_of({stem, std::to_string(number)}) != shard) ++number;
  return stem + std::to_string(number);
}

// `frames` holds each primary's reply to the marker, then to the wait. The client can count on the least.
std::string least_acknowledged(const std::vector<std::string>& frames) {
  if (const std::string_view error = first_error_or_first(frames); resp::Value(error).is_error()) {
    return std::string(error);
  }
  auto least = [&](auto count_in) {
    int64_t count = INT64_MAX;
    for (size_t i = 1; i < frames.size(); i += 2) count = std::min(count, count_in(resp::Value(frames[i])));
    return resp::integer_frame(count);
  };
  if (!resp::Value(frames[1]).is_aggregate()) return least([](resp::Value reply) { return reply.integer(); });
  return "*2\r\n" + least([](resp::Value reply) { return reply[0].integer(); }) +
         least([](resp::Value reply) { return reply[1].integer(); });
}

// WAIT covers only the writes of its own connection. A write just before it comes after all the client's
// earlier ones in the replication stream, so waiting for that one covers them too.
void wait_for_replicas(Session& session, resp::Args args, std::chrono::milliseconds timeout, Callback done) {
  OwnConnection& own = session.own();
  upstream::Route route = session.profile.route();
  if (!own.open(route, done)) return;
  resp::Buffer wait;
  resp::write_command(wait, args);
  Gather replies([done = std::move(done)](const auto& frames) { done({least_acknowledged(frames)}); });
  for (size_t shard = 0; shard < session.shared.router.shard_count(); ++shard) {
    route.shard = shard;
    const std::string marker = marker_key(session.shared, shard);
    own.link().send(route, encode({"SET", marker, "", "PX", "1000"}), 1, replies.next());
    own.link().send(route, wait.view(), 1, replies.next(), timeout);
  }
  own.blocked.emplace(route);
}

}  // namespace

void run_blocking(Session& session, const command::Request& request, Slot slot) {
  if (session.is_draining()) {
    session.answer(slot, "-ERR respite: not sent, since the connection is closing\r\n");
    return session.connection.finish();
  }
  std::chrono::milliseconds timeout = *command::blocks(*request.spec, request.args);
  if (timeout.count() == 0) timeout = upstream::Dedicated::kForever;

  Callback done = [&session, slot](const upstream::Reply& reply) {
    // As on Redis, a client that leaves while it is blocked gets no reply, and its later commands do not run.
    const bool cancelled = session.client_left() && is_outage(reply.frame);
    session.answer(slot, cancelled ? std::string_view() : reply.frame);
    if (cancelled) session.connection.finish();
    session.own().blocked.reset();
    session.own().settle();
  };
  if (request.spec->id == command::Id::kWait || request.spec->id == command::Id::kWaitAof) {
    wait_for_replicas(session, request.args, timeout, std::move(done));
  } else {
    BatchedCommand command(session, request);
    session.own().blocked.emplace(command.route());
    command.send_on_own_connection(std::move(done), timeout);
  }
  if (session.client_left()) session.own().unblock(true);
}

}  // namespace respite::client
