#include "client/session.h"

#include "client/batched.h"
#include "client/blocking.h"
#include "client/client_commands.h"
#include "client/connection.h"
#include "client/handshake.h"
#include "client/own_connection.h"
#include "client/scanning.h"
#include "client/server.h"
#include "client/server_view.h"
#include "client/subscriptions.h"
#include "client/transaction.h"
#include "resp/writer.h"

namespace respite::client {
namespace {

using command::Handling;
using command::Id;

// Works on keys or channels, with one reply that comes without waiting for anyone.
bool is_ordinary(const command::Request& request) {
  const Handling handling = request.spec->handling;
  return handling == Handling::kForward || handling == Handling::kScript ||
         (handling == Handling::kBlocking && !command::blocks(*request.spec, request.args));
}

bool works_before_auth(Id id) {
  return id == Id::kAuth || id == Id::kHello || id == Id::kQuit || id == Id::kReset || id == Id::kHttp;
}

bool works_while_subscribed(const command::Spec& spec) {
  return spec.handling == Handling::kSubscribe || spec.id == Id::kPing || spec.id == Id::kQuit ||
         spec.id == Id::kReset;
}

}  // namespace

Session::Session(Shared& shared, Connection& connection, uint64_t id)
    : shared(shared),
      connection(connection),
      profile{.id = id,
              .authenticated = !shared.settings.clients_must_authenticate(),
              .connected = shared.loop.now(),
              .last_active = shared.loop.now()},
      dispatcher(shared.engine, connection, id) {}

Session::~Session() = default;

bool Session::run(resp::Args args) {
  if (!shared.server.has_started() || (running_alone_ && !connection.all_answered())) return false;
  running_alone_ = false;

  const command::Spec* spec = shared.table.find(args);
  const bool acceptable = spec != nullptr && spec->fits(args.size()) &&
                          spec->handling != Handling::kRefused &&
                          (profile.authenticated || works_before_auth(spec->id));
  if (!acceptable) return reject(spec, rejection(spec, args));

  command::find_keys(*spec, args, shared.key_positions);
  const command::Request request{spec, args, shared.key_positions, profile.db, profile.protocol};
  if (!is_ordinary(request) || has_own_state() || connection.is_behind_failure()) return run_special(request);
  if (!dispatcher.ready(request)) return false;
  dispatcher.submit(open_slot(spec), request);
  return true;
}

bool Session::has_own_state() const {
  return transaction || (own_ && own_->has_state()) ||
         (subscriptions_ && profile.protocol == resp::Protocol::kResp2 && is_subscribed());
}

std::string Session::rejection(const command::Spec* spec, resp::Args args) {
  if (spec != nullptr && !spec->fits(args.size())) return command::arity_error(*spec);
  if (!profile.authenticated) {
    shared.registry.count_error(metrics::Cause::kAuth);
    return resp::error_frame("NOAUTH Authentication required.");
  }
  if (spec != nullptr) {
    ++shared.counters(*spec).refused;
    return command::refusal_error(*spec);
  }
  return shared.table.loaded() ? shared.table.unknown_error(args) : std::string(shared.router.outage().frame);
}

Slot Session::open_slot(const command::Spec* spec) {
  if (spec == nullptr) return connection.open_slot(nullptr);
  profile.last_command = spec;
  metrics::CommandCounters& counters = shared.counters(*spec);
  ++counters.calls;
  return connection.open_slot(&counters.duration);
}

bool Session::reject(const command::Spec* spec, std::string_view error) {
  dispatcher.interrupt();
  if (spec != nullptr && spec->id == Id::kExec) {
    running_alone_ = true;
    reject_exec(*this, open_slot(spec), error);
  } else {
    if (transaction) transaction->spoil();
    if (!transaction && spec != nullptr && spec->id == Id::kWatch) watch_guard.note_reply(error);
    answer(open_slot(spec), error);
  }
  return true;
}

bool Session::run_special(const command::Request& request) {
  const command::Spec& spec = *request.spec;
  if (profile.protocol == resp::Protocol::kResp2 && is_subscribed() && !works_while_subscribed(spec)) {
    return reject(&spec, resp::error_frame("ERR Can't execute '" + spec.name +
                                           "': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET "
                                           "are allowed in this context"));
  }
  if (const std::string_view refusal = prefix::Prefix::refusal(request); !refusal.empty()) {
    ++shared.counters(spec).refused;
    return reject(&spec, refusal);
  }

  const bool queued = transaction && Transaction::queues(spec);
  const bool needs_redis = spec.id == Id::kExec || (!queued && spec.handling != Handling::kConnection &&
                                                    spec.handling != Handling::kTransaction);
  if (connection.is_behind_failure() && needs_redis) {
    return reject(&spec, "-ERR respite: upstream failed on an earlier command, so this one was not sent\r\n");
  }

  const bool alone = queued ? spec.id == Id::kSelect : runs_alone(request);
  dispatcher.interrupt();
  if (alone && !connection.all_answered()) return false;
  if (transaction && spec.id == Id::kExec && !transaction->is_ready(spec)) return false;
  if (!transaction && !request.keys.empty() && !dispatcher.ready(request)) return false;

  running_alone_ = alone;
  const Slot slot = open_slot(&spec);
  if (queued) {
    transaction->queue(request, slot);
  } else {
    start(request, slot);
  }
  return true;
}

bool Session::runs_alone(const command::Request& request) const {
  switch (request.spec->id) {
    case Id::kExec:
    case Id::kDiscard:
      return is_watching() || (transaction && transaction->concerns_client());
    case Id::kMulti:
      return false;
    case Id::kPing:
      return profile.protocol == resp::Protocol::kResp2 && is_subscribed();
    case Id::kHello:
    case Id::kSelect:
    case Id::kReset:
    case Id::kQuit:
    case Id::kRespite:
    case Id::kClientTracking:
      return true;
    default:
      return request.spec->handling != Handling::kConnection && !is_ordinary(request);
  }
}

void Session::start(const command::Request& request, Slot slot) {
  if (is_ordinary(request)) {
    Tracking::Untrackable untrackable;
    own().tracking().find_untrackable(request, untrackable);
    return run_batched(*this, request, [this, slot, untrackable](const upstream::Reply& reply) {
      answer(slot, reply.frame);
      own().tracking().invalidate(untrackable);
    });
  }
  switch (request.spec->handling) {
    case Handling::kTransaction:
      return run_transaction_command(*this, request, slot);
    case Handling::kBlocking:
      return run_blocking(*this, request, slot);
    case Handling::kSubscribe:
      return subscriptions().run(request, slot);
    case Handling::kScanning:
      return run_scanning(shared, request, answerer(slot));
    default:
      return start_connection_command(request, slot);
  }
}

void Session::start_connection_command(const command::Request& request, Slot slot) {
  if (is_client_command(request.spec->id)) return answer(slot, run_client_command(*this, request));
  switch (request.spec->id) {
    case Id::kAuth:
      return answer(slot, run_auth(*this, request.args));
    case Id::kHello:
      if (is_tracking()) return own_->tracking().follow_hello(slot, run_hello(*this, request.args));
      return answer(slot, run_hello(*this, request.args));
    case Id::kReset:
      return answer(slot, run_reset(*this));
    case Id::kSelect:
      return run_select(*this, request.args[1], slot);
    case Id::kHttp:
      answer(slot, {});
      return connection.finish();
    case Id::kQuit: {
      auto quit = [this, slot](const upstream::Reply& /*pong*/) {
        answer(slot, resp::kOk);
        connection.finish();
      };
      return is_subscribed() ? subscriptions_->catch_up(quit) : quit({});
    }
    case Id::kRespite:
      return shared.control.handle(request.args, profile.db, profile.protocol,
                                   [this, slot](std::string_view frame) { answer(slot, frame); });
    case Id::kClientTracking:
    case Id::kClientTrackingInfo:
    case Id::kClientGetRedir:
    case Id::kClientCaching:
      return own().tracking().run(request, slot);
    default:
      if (runs_alone(request)) return subscriptions_->ping(request, slot);
      return run_server_view(*this, request, slot);
  }
}

void Session::answer(Slot slot, std::string_view frame) { connection.answer(slot, frame); }

upstream::Router::Callback Session::answerer(Slot slot) {
  return [this, slot](const upstream::Reply& reply) { answer(slot, reply.frame); };
}

void Session::send(const upstream::Route& route, std::string_view encoded, uint32_t commands, Callback done) {
  if (is_tracking()) return own_->send(route, encoded, commands, std::move(done));
  shared.router.begin(route).append(encoded);
  shared.router.commit_call(std::move(done), commands);
}

OwnConnection& Session::own() {
  if (!own_) own_ = std::make_unique<OwnConnection>(*this);
  return *own_;
}

Subscriptions& Session::subscriptions() {
  if (!subscriptions_) subscriptions_ = std::make_unique<Subscriptions>(*this);
  return *subscriptions_;
}

bool Session::is_subscribed() const { return subscriptions_ && subscriptions_->any(); }

bool Session::is_blocked() const { return own_ && own_->is_blocked(); }

bool Session::is_watching() const { return own_ && own_->is_watching(); }

int64_t Session::tracking_redirect() const { return own_ ? own_->tracking().redirect() : -1; }

size_t Session::buffered() const {
  return (transaction ? transaction->buffered() : 0) + (subscriptions_ ? subscriptions_->buffered() : 0) +
         watch_guard.buffered();
}

void Session::stop_waiting(bool client_left) {
  input_ = client_left ? Input::kClientLeft : Input::kDraining;
  dispatcher.interrupt();
  if (own_) own_->unblock(client_left);
}

void Session::forget_state() {
  transaction.reset();
  watch_guard.clear();
  if (own_) own_->close();
  if (subscriptions_) subscriptions_->close();
}

void Session::let_go() {
  if (!std::exchange(gone_, true)) dispatcher.hang_up();
  // Commands on their way over the client's own connection are still owed their replies.
  if (connection.all_answered() || is_blocked() || connection.stream() == nullptr) forget_state();
}

}  // namespace respite::client
