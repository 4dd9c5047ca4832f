#include "client/transaction.h"

#include <numeric>

#include "client/batched.h"
#include "client/client_commands.h"
#include "client/connection.h"
#include "client/handshake.h"
#include "client/own_connection.h"
#include "client/scanning.h"
#include "client/server_view.h"
#include "naming/resolver.h"
#include "resp/writer.h"

namespace respite::client {
namespace {

constexpr std::string_view kCrossSlot = "-CROSSSLOT Keys in request don't hash to the same slot\r\n";

// On Cluster, a WATCH guards only the primary that it was sent to.
bool leaves_watched_slot(Session& session, const upstream::Route& route) {
  return session.shared.router.is_cluster() && session.is_watching() && route.key &&
         upstream::slot_of(*route.key) != upstream::slot_of(*session.own().watched->get().key);
}

void watch(Session& session, const command::Request& request, Slot slot) {
  BatchedCommand command(session, request);
  if (leaves_watched_slot(session, command.route())) return session.answer(slot, kCrossSlot);
  session.watch_guard.note(request);
  command.send_on_own_connection([&session, slot, route = KeptRoute(command.route())](const auto& reply) {
    session.watch_guard.note_reply(reply.frame);
    if (reply.frame == resp::kOk) session.own().watched = route;
    session.answer(slot, reply.frame);
    session.own().settle();
  });
}

// Ends the WATCH, if there is one, and then answers with `frame`.
void unwatch(Session& session, Slot slot, std::string_view frame) {
  session.watch_guard.clear();
  if (!session.is_watching()) return session.answer(slot, frame);
  OwnConnection& own = session.own();
  upstream::Route route = own.watched->get();
  route.db = session.profile.db;
  route.protocol = session.profile.protocol;
  own.link().send(route, encode({"UNWATCH"}), 1,
                  [&session, slot, frame = std::string(frame)](const auto& reply) {
                    if (reply.frame == resp::kOk) session.own().watched.reset();
                    session.answer(slot, reply.frame == resp::kOk ? frame : reply.frame);
                    session.own().settle();
                  });
}

// As Redis says it when it turns EXEC itself down.
std::string aborted_because(std::string_view error) {
  error.remove_prefix(error.starts_with("-ERR ") ? 5 : 1);
  return std::string("-EXECABORT Transaction discarded because of: ").append(error);
}

}  // namespace

bool Transaction::queues(const command::Spec& spec) {
  using command::Id;
  if (spec.handling == command::Handling::kTransaction) return spec.id == Id::kUnwatch;
  return spec.id != Id::kQuit && spec.id != Id::kReset && spec.id != Id::kHttp;
}

void Transaction::queue(const command::Request& request, Slot slot) {
  using command::Handling;
  using command::Id;
  const command::Spec& spec = *request.spec;
  // While a listing waits for versions, a tracking push could overtake the replies that it is about.
  const bool may_list = !session_.shared.router.is_cluster() &&
                        !(session_.is_tracking() && session_.shared.engine.resolver().has_namespaces());

  if (spec.handling == Handling::kForward || spec.handling == Handling::kScript ||
      spec.handling == Handling::kBlocking) {
    add(spec, Way::kBatch, request.args, slot);
  } else if (spec.id == Id::kUnwatch) {
    add(spec, Way::kGiven, std::array{resp::kOk}, slot);
  } else if (spec.id == Id::kSelect) {
    // The commands behind it must know now which database they will meet.
    check_database(
        session_, request.args[1], [&session = session_, &spec, slot](int db, std::string_view reply) {
          Transaction* self = session.transaction.get();
          if (self == nullptr) return session.answer(slot, reply);
          if (is_outage(reply)) {
            self->spoil();
            return session.answer(slot, reply);
          }
          if (reply == resp::kOk) self->db_ = db;
          self->concerns_client_ = true;
          self->add(spec, reply == resp::kOk ? Way::kSelect : Way::kGiven, std::array{reply}, slot);
        });
  } else if (is_client_command(spec.id)) {
    concerns_client_ = true;
    add(spec, Way::kClient, request.args, slot);
  } else if (is_asked_upstream(spec.id)) {
    add(spec, Way::kServerView, request.args, slot);
  } else if ((spec.id == Id::kKeys || spec.id == Id::kScan) && may_list) {
    add(spec, Way::kListing, request.args, slot);
  } else {
    spoil();
    ++session_.shared.counters(spec).refused;
    session_.answer(slot, resp::error_frame("ERR respite: '" + spec.name + "' is refused inside MULTI"));
  }
}

void Transaction::add(const command::Spec& spec, Way way, resp::Args args, Slot slot) {
  steps_.push_back({&spec, db_, way});
  resp::write_command(commands_, args);
  session_.answer(slot, "+QUEUED\r\n");
}

template <typename Visit>
void Transaction::for_each(Visit visit) {
  std::vector<std::string_view> args;
  std::vector<uint32_t> keys;
  resp::Value::Iterator command(commands_.view());
  for (Step& step : steps_) {
    args.clear();
    keys.clear();
    for (resp::Value word : *command) args.push_back(word.text());
    ++command;
    if (step.way == Way::kBatch) command::find_keys(*step.spec, args, keys);
    visit(step, command::Request{step.spec, args, keys, step.db, session_.profile.protocol});
  }
}

// As one command, so that all the versions are fetched together.
bool Transaction::is_ready(const command::Spec& exec) {
  if (!session_.shared.engine.resolver().has_namespaces()) return true;
  std::vector<std::string_view> names = session_.watch_guard.names();
  for_each([&](const Step& /*step*/, const command::Request& request) {
    for (const uint32_t position : request.keys) names.push_back(request.args[position]);
  });
  std::vector<uint32_t> positions(names.size());
  std::ranges::iota(positions, 0);
  return session_.dispatcher.ready({&exec, names, positions});
}

uint32_t Transaction::encode_body(dispatch::Batch& batch, resp::Buffer& wire) {
  uint32_t commands = 0;
  for_each([&](Step& step, const command::Request& request) {
    step.upstream_commands = step.way == Way::kClient || step.way == Way::kGiven ? 0 : 1;
    if (step.way == Way::kBatch) step.upstream_commands = static_cast<uint32_t>(batch.add(request, wire));
    if (step.way == Way::kServerView) session_.shared.prefix.encode(wire, request);
    if (step.way == Way::kListing) encode_listing(session_.shared, wire, request);
    if (step.way == Way::kSelect) resp::write_command(wire, {"SELECT", std::to_string(step.db)});
    commands += step.upstream_commands;
  });
  if (db_ == session_.profile.db) return commands;
  // Others share the connection, so it ends in the database where it began.
  resp::write_command(wire, {"SELECT", std::to_string(session_.profile.db)});
  return commands + 1;
}

// A listing may have to wait for the versions of namespaces. Then the reply is gathered in pieces.
void Transaction::answer(Slot slot, dispatch::Batch& batch, resp::Value upstream_replies) {
  std::optional<Gather> pieces;
  Callback last_piece;
  resp::Buffer out;
  const auto add_listing = [&](const command::Request& request, resp::Value reply) {
    if (!pieces) {
      pieces.emplace([&session = session_, slot](const std::vector<std::string>& frames) {
        std::string whole;
        for (const std::string& frame : frames) whole += frame;
        session.answer(slot, whole);
      });
      last_piece = pieces->next();
    }
    finish_listing(session_.shared, request, reply, pieces->next());
    std::exchange(last_piece, pieces->next())({out.view()});
    out.clear();
  };
  std::vector<resp::Value> all = upstream_replies.elements();
  size_t taken = 0;
  size_t batched = 0;
  resp::write_header(out, '*', steps_.size());
  for_each([&](const Step& step, const command::Request& request) {
    all.resize(std::max(all.size(), taken + step.upstream_commands));
    const auto replies = std::span(all).subspan(taken, step.upstream_commands);
    taken += step.upstream_commands;
    switch (step.way) {
      case Way::kBatch:
        return batch.finish(batched++, replies, out);
      case Way::kServerView:
        return write_server_view(session_.shared, step.spec->id, replies[0], out);
      case Way::kListing:
        return add_listing(request, replies[0]);
      case Way::kClient:
        return out.append(run_client_command(session_, request));
      case Way::kSelect:
        session_.profile.db = step.db;
        return out.append(replies[0].frame());
      case Way::kGiven:
        return out.append(request.args[0]);
    }
  });
  if (pieces) return last_piece({out.view()});
  session_.answer(slot, out.view());
}

void Transaction::execute(const std::shared_ptr<Transaction>& self, const command::Spec& exec, Slot slot) {
  Session& session = self->session_;
  OwnConnection& own = session.own();
  auto batch = std::make_shared<dispatch::Batch>(session.dispatcher);
  resp::Buffer wire;
  resp::write_command(wire, {"MULTI"});
  const uint32_t commands = self->encode_body(*batch, wire) + 2;
  resp::write_command(wire, {"EXEC"});

  upstream::Route route = session.profile.route();
  route.key = batch->route().key;
  if (leaves_watched_slot(session, route)) return unwatch(session, slot, kCrossSlot);

  Tracking::Untrackable untrackable;
  if (own.tracking().is_on()) {
    self->for_each([&](const Step& step, const command::Request& request) {
      if (step.way == Way::kBatch) own.tracking().find_untrackable(request, untrackable);
    });
  }
  const bool watching = own.is_watching();
  auto finish = [self, batch, watching, slot, untrackable, &session, &own,
                 &exec](const upstream::Reply& reply) {
    if (const resp::Value replies(reply.frame); replies.is_aggregate()) {
      self->answer(slot, *batch, replies);
    } else {
      resp::Buffer out;
      batch->abandon();
      // The client was told QUEUED, so only EXEC can tell it what Redis turned down.
      const bool has_cause = reply.frame.starts_with("-EXECABORT") && !reply.first_error.empty();
      session.shared.prefix.strip_reply(
          out, exec, has_cause ? aborted_because(reply.first_error) : std::string(reply.frame));
      session.answer(slot, out.view());
    }
    own.tracking().invalidate(untrackable);
    if (watching) own.watched.reset();
    own.settle();
  };
  if (!watching) return session.send(route, wire.view(), commands, std::move(finish));
  route.key = own.watched->get().key;
  own.send(route, wire.view(), commands, std::move(finish));
}

void run_transaction_command(Session& session, const command::Request& request, Slot slot) {
  using command::Id;
  const Id id = request.spec->id;
  if (id == Id::kUnwatch) return unwatch(session, slot, resp::kOk);
  if (!session.transaction) {
    if (id == Id::kWatch) return watch(session, request, slot);
    if (id == Id::kExec) return session.answer(slot, "-ERR EXEC without MULTI\r\n");
    if (id == Id::kDiscard) return session.answer(slot, "-ERR DISCARD without MULTI\r\n");
    session.transaction = std::make_unique<Transaction>(session);
    return session.answer(slot, resp::kOk);
  }
  if (id == Id::kMulti) return session.answer(slot, "-ERR MULTI calls can not be nested\r\n");
  if (id == Id::kWatch) return session.answer(slot, "-ERR WATCH inside MULTI is not allowed\r\n");

  const std::shared_ptr<Transaction> transaction = std::move(session.transaction);
  if (id == Id::kDiscard) return unwatch(session, slot, resp::kOk);
  if (transaction->is_spoiled()) {
    return unwatch(session, slot, "-EXECABORT Transaction discarded because of previous errors.\r\n");
  }
  if (!session.watch_guard.holds()) {
    return unwatch(session, slot, session.profile.protocol == resp::Protocol::kResp3 ? "_\r\n" : "*-1\r\n");
  }
  session.watch_guard.clear();
  Transaction::execute(transaction, *request.spec, slot);
}

void reject_exec(Session& session, Slot slot, std::string_view error) {
  session.transaction.reset();
  unwatch(session, slot, is_outage(error) ? std::string(error) : aborted_because(error));
}

}  // namespace respite::client
