#include "cache/deletes.h"

#include "resp/writer.h"

namespace respite::cache {
namespace {

constexpr std::chrono::milliseconds kRetryInterval{250};

size_t cost_of(std::string_view key) { return key.size() + 96; }

}  // namespace

Deletes::Deletes(net::Loop& loop, Wire wire, const Records& records, mirror::Mirror& mirror,
                 naming::Resolver& resolver)
    : loop_(loop),
      wire_(wire),
      records_(records),
      mirror_(mirror),
      resolver_(resolver),
      repeat_timer_(loop, [this] { send_repeats(); }),
      retry_timer_(loop, [this] { send_owed(); }) {}

void Deletes::repeat(int db, std::string_view key, config::Duration delay) {
  repeats_.emplace_hint(repeats_.end(), loop_.now() + delay, Name(db, key));
  repeat_bytes_ += cost_of(key);
  send_repeats();
}

void Deletes::send_repeats() {
  while (!repeats_.empty()) {
    const auto& [due, name] = *repeats_.begin();
    if (due > loop_.now() && repeat_bytes_ <= kMostBytes && !draining_) return repeat_timer_.start_at(due);
    send(name, resp::Protocol::kResp2);
    repeat_bytes_ -= cost_of(name.second);
    repeats_.erase(repeats_.begin());
  }
}

bool Deletes::owe(int db, std::string_view key) {
  key = resolver_.unversioned(key);
  if (owed_bytes_ + cost_of(key) > kMostBytes) return owed_.contains(Name(db, key));
  if (owed_.emplace(db, key).second) owed_bytes_ += cost_of(key);
  // One connection can fail without the whole upstream going down and coming up.
  if (!retry_timer_.active()) retry_timer_.start_after(kRetryInterval);
  return true;
}

void Deletes::send_owed() {
  if (!wire_.router.is_up()) return;
  send_owed_of_known_version();
  if (owed_.empty() || std::exchange(awaits_versions_, true)) return;
  std::vector<std::string> keys;
  keys.reserve(owed_.size());
  for (const Name& name : owed_) keys.push_back(name.second);
  resolver_.when_versions_known(keys, [this] {
    awaits_versions_ = false;
    send_owed_of_known_version();
    if (!owed_.empty() && !draining_) retry_timer_.start_after(kRetryInterval);
  });
}

void Deletes::send_owed_of_known_version() {
  for (const Name& name : std::exchange(owed_, {})) {
    if (const auto real = resolver_.current(name.second)) {
      owed_bytes_ -= cost_of(name.second);
      send_first({name.first, *real});
    } else {
      owed_.insert(name);
    }
  }
}

void Deletes::send_owed(const command::Request& request) {
  if (owed_.empty() || !wire_.router.is_up()) return;
  for (const uint32_t position : request.keys) {
    const std::string_view key = resolver_.unversioned(request.args[position]);
    if (owed_.erase(Name(request.db, key)) == 0) continue;
    owed_bytes_ -= cost_of(key);
    send_first(Name(request.db, request.args[position]));
  }
}

// Each protocol has its own connection, and the delete has to be ahead of the clients' reads on both.
void Deletes::send_first(const Name& name) {
  send(name, resp::Protocol::kResp2);
  send(name, resp::Protocol::kResp3);
}

void Deletes::drain() {
  draining_ = true;
  send_repeats();
  send_owed();
}

void Deletes::send(const Name& name, resp::Protocol protocol) {
  const auto& [db, key] = name;
  // Apart, each can follow a Cluster redirect by itself.
  const upstream::Route route = wire_.route(db, protocol, key);
  records_.encode_revocation(wire_.router.begin(route), key);
  wire_.router.commit(upstream::discard_reply(), 0);
  resp::write_command(wire_.router.begin(route), {"unlink", std::string(wire_.prefix.text()) + key});
  ++unanswered_;
  const auto on_reply = [this, name, write = mirror_.begin_write(key)](const upstream::Reply& reply) {
    --unanswered_;
    mirror_.end_write(write);
    // Redis's plain ERR, as for a database that does not exist, would only come again.
    const resp::Value value(reply.frame);
    const bool may_pass = reply.failed() || (value.is_error() && !value.is_error("ERR"));
    if (may_pass && !draining_) std::ignore = owe(name.first, name.second);
  };
  wire_.router.commit_call(on_reply);
}

}  // namespace respite::cache
