#include "client/tracking.h"

#include "client/connection.h"
#include "client/handshake.h"
#include "client/own_connection.h"
#include "client/server.h"
#include "client/subscriptions.h"
#include "naming/resolver.h"
#include "resp/writer.h"

namespace respite::client {

Tracking::Tracking(Session& session)
    : session_(session),
      inbox_(
          session.shared.router, [this](std::string_view push) { pass_on(push); },
          [this](std::string_view error) {
            if (redirect() > 0) on_lost(error);
          }) {}

void Tracking::run(const command::Request& request, Slot slot) {
  const command::Id id = request.spec->id;
  if (id == command::Id::kClientTracking) return switch_tracking(request, slot);
  if (id == command::Id::kClientGetRedir) return session_.answer(slot, resp::integer_frame(redirect()));
  if (id == command::Id::kClientCaching && on_) {
    const std::string_view expected = options_.opt_in ? "yes" : "no";
    if ((options_.opt_in || options_.opt_out) && resp::is_word(request.args[2], expected)) {
      pending_caching_ = expected;
      return session_.answer(slot, resp::kOk);
    }
  }
  describe(request, slot);
}

// TRACKINGINFO, or a CACHING that Redis will explain the fault of. Neither changes a shared connection.
void Tracking::describe(const command::Request& request, Slot slot) {
  resp::Buffer wire;
  resp::write_command(wire, request.args);
  auto done = [this, slot, spec = request.spec, redirect = redirect()](const upstream::Reply& reply) {
    resp::Buffer stripped;
    session_.shared.prefix.strip_reply(stripped, *spec, reply.frame);
    std::string frame(stripped.view());
    if (const std::string_view id = resp::Value(frame).field("redirect").frame(); !id.empty()) {
      frame.replace(static_cast<size_t>(id.data() - frame.data()), id.size(), resp::integer_frame(redirect));
    }
    session_.answer(slot, frame);
  };
  session_.send(session_.profile.route(), wire.view(), 1, done);
}

Tracking::Options Tracking::read_options(resp::Args args) {
  Options options;
  for (size_t i = 3; i < args.size(); ++i) {
    options.opt_in |= resp::is_word(args[i], "optin");
    options.opt_out |= resp::is_word(args[i], "optout");
    if (resp::is_word(args[i], "prefix")) {
      ++i;
    } else if (resp::is_word(args[i], "redirect") && i + 1 < args.size()) {
      // A second one is refused, since its id would reach Redis as it is.
      options.redirect = options.redirect_at == 0 ? resp::to_integer(args[i + 1]).value_or(0) : 0;
      options.redirect_at = ++i;
    }
  }
  return options;
}

void Tracking::switch_tracking(const command::Request& request, Slot slot) {
  if (!on_ && request.args.size() == 3 && resp::is_word(request.args[2], "off"))
    return session_.answer(slot, resp::kOk);
  const Options options = read_options(request.args);
  if (options.redirect_at == 0) return send_to_primaries(request, options, {}, slot);
  if (!resp::to_integer(request.args[options.redirect_at])) return session_.answer(slot, kNotAnInteger);
  if (session_.shared.server.find(options.redirect) == nullptr) {
    return session_.answer(slot, "-ERR The client ID you want redirect to does not exist\r\n");
  }

  upstream::Route route{.protocol = resp::Protocol::kResp3};
  if (!inbox_.open(route)) return session_.answer(slot, limit_error(session_.shared, "dedicated"));
  Gather ids([this, slot, options, kept = request, args = resp::OwnedArgs(request.args)](const auto& frames) {
    if (const std::string_view first = first_error_or_first(frames); resp::Value(first).is_error()) {
      return end_switch(slot, first);
    }
    send_to_primaries({kept.spec, args.args(), {}, kept.db, kept.protocol}, options, frames, slot);
  });
  for (size_t shard = 0; shard < session_.shared.router.shard_count(); ++shard) {
    route.shard = shard;
    inbox_.send(route, encode({"CLIENT", "ID"}), 1, ids.next());
  }
}

void Tracking::send_to_primaries(const command::Request& request, const Options& options,
                                 const std::vector<std::string>& inbox_ids, Slot slot) {
  OwnConnection& own = session_.own();
  upstream::Route route = session_.profile.route();
  if (!own.open(route, [&](const upstream::Reply& error) { end_switch(slot, error.frame); })) return;

  const bool on = resp::is_word(request.args[2], "on");
  Gather replies([this, slot, on, options, spec = request.spec](const auto& frames) {
    resp::Buffer reply;
    session_.shared.prefix.strip_reply(reply, *spec, first_error_or_first(frames));
    if (reply.view() == resp::kOk) {
      on_ = on;
      options_ = options;
    }
    end_switch(slot, reply.view());
  });

  std::vector<std::string_view> args(request.args.begin(), request.args.end());
  const size_t shards = inbox_ids.empty() ? session_.shared.router.shard_count() : inbox_ids.size();
  for (size_t shard = 0; shard < shards; ++shard) {
    if (!inbox_ids.empty()) args[options.redirect_at] = resp::Value(inbox_ids[shard]).text();
    resp::Buffer wire;
    session_.shared.prefix.encode(wire, {request.spec, args, {}, request.db, request.protocol});
    route.shard = shard;
    own.link().send(route, wire.view(), 1, replies.next());
  }
}

// Keeps only the connections that tracking needs now.
void Tracking::end_switch(Slot slot, std::string_view reply) {
  session_.answer(slot, reply);
  if (redirect() <= 0) inbox_.close();
  session_.own().settle();
}

void Tracking::before_command(const upstream::Route& route) {
  if (!on_ || pending_caching_.empty()) return;
  session_.own().link().send(route, encode({"CLIENT", "CACHING", std::exchange(pending_caching_, {})}), 1,
                             [](const upstream::Reply& /*ok*/) {});
}

void Tracking::follow_hello(Slot slot, std::string reply) {
  Gather pongs(
      [this, slot, reply = std::move(reply)](const auto& /*frames*/) { session_.answer(slot, reply); });
  upstream::Route route = session_.profile.route();
  for (size_t shard = 0; shard < session_.shared.router.shard_count(); ++shard) {
    route.shard = shard;
    session_.send(route, encode({"PING"}), 1, pongs.next());
  }
}

void Tracking::on_push(std::string_view frame) {
  resp::Buffer push;
  if (session_.shared.prefix.strip_push(push, frame)) session_.connection.push(push.view());
}

void Tracking::pass_on(std::string_view frame) {
  resp::Buffer push;
  if (session_.shared.prefix.strip_push(push, frame)) send_to_redirect(push.view());
}

void Tracking::find_untrackable(const command::Request& request, Untrackable& untrackable) const {
  if (!on_) return;
  untrackable.reroutes_before = session_.own().link().reroutes();
  for (const uint32_t position : request.keys) {
    const std::string_view name = request.args[position];
    if (session_.shared.engine.resolver().is_alias(name)) {
      untrackable.aliases.emplace_back(name);
    } else if (pending_caching_ == "yes") {
      untrackable.opted_in.emplace_back(name);
    }
  }
}

void Tracking::invalidate(const Untrackable& untrackable) {
  if (!on_) return;
  std::vector<std::string> names = untrackable.aliases;
  if (session_.own().link().reroutes() != untrackable.reroutes_before) {
    names.append_range(untrackable.opted_in);
  }
  if (names.empty()) return;
  resp::Buffer push;
  push.append(">2\r\n");
  resp::write_bulk(push, "invalidate");
  resp::write_header(push, '*', names.size());
  for (const std::string& name : names) resp::write_bulk(push, name);
  if (redirect() > 0) return send_to_redirect(push.view());
  if (session_.profile.protocol == resp::Protocol::kResp3) session_.connection.push(push.view());
}

void Tracking::send_to_redirect(std::string_view push) {
  if (Connection* target = session_.shared.server.find(options_.redirect)) {
    target->session().subscriptions().deliver_invalidation(resp::Value(push));
  } else if (session_.profile.protocol == resp::Protocol::kResp3) {
    session_.connection.push(">2\r\n" + resp::bulk_frame("tracking-redir-broken") +
                             resp::integer_frame(options_.redirect));
  }
}

void Tracking::on_lost(std::string_view error) {
  session_.connection.finish(error);
  if (Connection* target = session_.shared.server.find(redirect())) target->finish(error);
}

void Tracking::forget() {
  on_ = false;
  pending_caching_ = {};
  inbox_.close();
}

}  // namespace respite::client
