#include "client/subscriptions.h"

#include <algorithm>

#include "client/connection.h"
#include "resp/writer.h"

namespace respite::client {
namespace {

// What remembering a name costs, besides its bytes.
constexpr size_t kNameOverhead = 80;
constexpr upstream::Route kHome = {.protocol = resp::Protocol::kResp3, .shard = 0};

Subscriptions::Kind kind_of(std::string_view verb) {
  if (verb.starts_with('p')) return Subscriptions::kPattern;
  return verb == "ssubscribe" || verb == "sunsubscribe" ? Subscriptions::kShard : Subscriptions::kChannel;
}

bool is_leaving(std::string_view verb) { return verb.ends_with("unsubscribe"); }

}  // namespace

Subscriptions::Subscriptions(Session& session)
    : session_(session),
      link_(
          session.shared.router, [this](std::string_view frame) { on_frame(frame); },
          [this](std::string_view error) { on_lost(error); }),
      timeout_(session.shared.loop, [this] {
        on_lost("-ERR respite: upstream did not answer in time; the command may have run\r\n");
      }) {}

void Subscriptions::run(const command::Request& request, Slot slot) {
  const std::string& verb = request.spec->name;
  const Kind kind = kind_of(verb);
  std::vector<std::string_view> args(request.args.begin(), request.args.end());
  if (args.size() == 1) args.append_range(names_[kind]);

  if (is_leaving(verb) && names_[kind].empty()) {
    if (args.size() == 1) confirm(verb, resp::null_frame(request.protocol));
    for (std::string_view name : request.args.subspan(1)) confirm(verb, resp::bulk_frame(name));
    return session_.answer(slot, {});
  }
  if (!link_.open(kHome)) return session_.answer(slot, limit_error(session_.shared, "dedicated"));

  unconfirmed_ = decltype(unconfirmed_)(args.begin() + 1, args.end());
  Callback done = [this, slot, spec = request.spec](const upstream::Reply& reply) {
    resp::Buffer error;
    if (!reply.frame.empty()) session_.shared.prefix.strip_reply(error, *spec, reply.frame);
    session_.answer(slot, error.view());
  };
  if (kind != kShard) prepare_other_primaries({request.spec, args});
  if (!is_preparing_) return send({request.spec, args}, kind, std::move(done));
  await_frames([this, kind, done, spec = request.spec, kept = resp::OwnedArgs(args)](const auto& reply) {
    reply.frame.empty() ? send({spec, kept.args()}, kind, done) : done(reply);
  });
}

// Each primary tells only of its own keys. The first primary's confirmation is the client's, so the others
// are asked before it.
void Subscriptions::prepare_other_primaries(const command::Request& request) {
  upstream::Route route = kHome;
  for (std::string_view name : request.args.subspan(1)) {
    if (!name.starts_with("__key")) continue;
    for (route.shard = 1; *route.shard < session_.shared.router.shard_count(); ++*route.shard) {
      stream(route, {request.spec, std::array{request.args[0], name}});
      is_preparing_ = true;
    }
  }
}

void Subscriptions::send(const command::Request& request, Kind kind, Callback done) {
  if (kind == kShard && session_.shared.router.is_cluster()) {
    upstream::Route route = kHome;
    for (std::string_view name : request.args.subspan(1)) {
      route.key = {session_.shared.prefix.text(), name};
      stream(route, {request.spec, std::array{request.args[0], name}});
    }
  } else {
    stream(kHome, request);
  }
  await_frames(std::move(done));
}

void Subscriptions::stream(const upstream::Route& route, const command::Request& request) {
  resp::Buffer wire;
  session_.shared.prefix.encode(wire, request);
  link_.stream(route, wire.view());
  frames_per_command_ = request.args.size() - 1;
  frames_due_ += frames_per_command_;
}

void Subscriptions::ping(const command::Request& request, Slot slot) {
  if (request.args.size() > 2) return session_.answer(slot, command::arity_error(*request.spec));
  catch_up(
      [this, slot, pong = encode({"pong", request.args.size() > 1 ? request.args[1] : ""})](
          const upstream::Reply& reply) { session_.answer(slot, reply.frame.empty() ? pong : reply.frame); });
}

void Subscriptions::catch_up(Callback done) {
  link_.stream(kHome, encode({"PING"}));
  frames_due_ = frames_per_command_ = 1;
  await_frames(std::move(done));
}

void Subscriptions::await_frames(Callback done) {
  done_ = std::move(done);
  timeout_.start_after(session_.shared.settings.upstream.timeout);
}

void Subscriptions::on_frame(std::string_view frame) {
  if (!frame.starts_with('>')) {
    if (frame.starts_with('-')) error_ = frame;
    return count_frames(frames_per_command_);
  }
  resp::Buffer stripped;
  if (!session_.shared.prefix.strip_push(stripped, frame)) return;
  const resp::Value push(stripped.view());
  if (const std::string_view verb = push[0].text(); verb.ends_with("subscribe")) {
    // A sharded subscription may end by itself meanwhile.
    is_preparing_&& kind_of(verb) != kShard ? count_frames(1) : on_confirmation(verb, push[1].text());
  } else if (!unconfirmed_.contains(push[1].text()) || is_subscribed_to(push[1].text())) {
    forward(push.frame());
  }
}

bool Subscriptions::is_subscribed_to(std::string_view name) const {
  return std::ranges::any_of(names_, [name](const auto& names) { return names.contains(name); });
}

void Subscriptions::on_confirmation(std::string_view verb, std::string_view name) {
  auto& names = names_[kind_of(verb)];
  const bool changed = is_leaving(verb) ? names.erase(std::string(name)) > 0 : names.emplace(name).second;
  if (changed) name_bytes_ += (name.size() + kNameOverhead) * (is_leaving(verb) ? -1 : 1);

  // Redis also ends a sharded subscription by itself, when its slot moves.
  const auto asked = unconfirmed_.find(name);
  if (changed || asked != unconfirmed_.end()) confirm(verb, resp::bulk_frame(name));
  if (asked != unconfirmed_.end()) unconfirmed_.erase(asked);
  count_frames(1);
}

void Subscriptions::confirm(std::string_view verb, std::string_view name_frame) {
  const size_t total = kind_of(verb) == kShard ? count(kShard) : count(kChannel) + count(kPattern);
  forward(">3\r\n" + resp::bulk_frame(verb).append(name_frame) +
          resp::integer_frame(static_cast<int64_t>(total)));
}

void Subscriptions::count_frames(size_t frames) {
  frames_due_ -= std::min(frames, frames_due_);
  if (frames_due_ > 0) return;
  timeout_.cancel();
  if (std::exchange(is_preparing_, false) && error_.empty()) return std::exchange(done_, nullptr)({});
  unconfirmed_.clear();
  // On Cluster, a subscription may be left on a primary that is no longer where its name leads.
  if (!any()) session_.shared.router.is_cluster() ? link_.close() : link_.release();
  if (done_) std::exchange(done_, nullptr)({std::exchange(error_, {})});
}

void Subscriptions::forward(std::string_view push) {
  if (session_.profile.protocol == resp::Protocol::kResp2) {
    session_.connection.push("*");
    push.remove_prefix(1);
  }
  session_.connection.push(push);
}

void Subscriptions::deliver_invalidation(resp::Value push) {
  if (session_.profile.protocol == resp::Protocol::kResp3) return forward(push.frame());
  if (!any()) return;
  const std::string_view keys =
      push[1].is_null() ? resp::null_frame(resp::Protocol::kResp2) : push[1].frame();
  forward(">3\r\n" + resp::bulk_frame("message") +
          resp::bulk_frame(prefix::kInvalidationChannel).append(keys));
}

void Subscriptions::on_lost(std::string_view error) {
  if (any()) session_.connection.finish(error);
  error_ = error;
  close();
}

void Subscriptions::close() {
  link_.close();
  // What was being prepared is not sent now.
  if (std::exchange(is_preparing_, false) && error_.empty()) error_ = "-ERR respite: cancelled\r\n";
  names_ = {};
  name_bytes_ = 0;
  count_frames(frames_due_);
  error_.clear();
}

}  // namespace respite::client
