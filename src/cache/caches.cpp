#include "cache/caches.h"

namespace respite::cache {
namespace {

std::string random_identity() {
  std::random_device random;
  return std::to_string(random()) + '.' + std::to_string(random()) + '.';
}

}  // namespace

Caches::Caches(net::Loop& loop, Wire wire, metrics::Registry& registry, size_t local_limit,
               std::shared_ptr<const config::Policies> policies, OnPlainWrite on_plain_write)
    : resolver_(loop, wire.router, std::string(wire.prefix.text()), policies),
      mirror_(loop, wire.router, std::string(wire.prefix.text()), local_limit),
      records_(wire,
               [this](coalesce::Key& key, coalesce::Answer answer) {
                 leases_.answered(key, std::move(answer), shared_.loop.now());
                 shared_.advance_soon();
               }),
      leases_(records_, random_identity()),
      deletes_(loop, wire, records_, mirror_, resolver_),
      shared_{.loop = loop,
              .advancer = *this,
              .wire = wire,
              .registry = registry,
              .plain_counters = registry.cache(metrics::kDefaultCache),
              .on_plain_write = std::move(on_plain_write),
              .resolver = resolver_,
              .mirror = mirror_,
              .records = records_,
              .leases = leases_,
              .deletes = deletes_},
      reads_(shared_),
      timer_(loop, [this] { shared_.advance_soon(); }) {
  shared_.reload(std::move(policies));
  wire.router.add_observer(*this);
  registry.watch_limit("local", local_limit, [this] { return static_cast<double>(mirror_.bytes()); });
}

Caches::~Caches() {
  shared_.registry.limits.erase("local");
  shared_.wire.router.remove_observer(*this);
}

void Caches::reload(std::shared_ptr<const config::Policies> policies) {
  resolver_.reload(policies);
  shared_.reload(std::move(policies));
  mirror_.clear();
}

void Caches::submit(Client& client, Slot slot, const command::Request& sent) {
  const lifetime::WallTime wall = shared_.loop.wall();
  naming::Renamed renamed;
  const command::Request request = resolver_.rename(sent, wall, renamed);
  const Access access = access_of(*sent.spec);
  if (!renamed.error.empty()) {
    Reads::note_reply(client, slot, {});
    return client.answer(slot, renamed.error);
  }
  deletes_.send_owed(request);
  if ((access == Access::kRead || access == Access::kHashRead) && !deletes_keys(request) &&
      client.id != kOwnClient) {
    reads_.start(client, slot, sent, request);
  } else {
    send({client, slot, *sent.spec}, sent, request, wall);
  }
}

void Caches::send(SentOperation::Origin origin, const command::Request& sent, const command::Request& request,
                  lifetime::WallTime wall) {
  if (has_unnamed_writes(*request.spec)) begin_unnamed_writes(origin.client);
  const auto place = operations_.emplace(operations_.end(), shared_, origin, sent, request, wall);
  place->send(request, [this, place](std::string_view frame) {
    const auto [client, slot, spec] = place->origin();
    if (has_unnamed_writes(spec)) end_unnamed_writes(client, spec);
    Reads::note_reply(client, slot, place->first_key());
    operations_.erase(place);
    client.answer(slot, frame);
  });
}

Caches::Prepared Caches::prepare(Client& client, const command::Request& sent, lifetime::WallTime wall,
                                 resp::Buffer& out) {
  naming::Renamed renamed;
  const command::Request request = resolver_.rename(sent, wall, renamed);
  if (!renamed.error.empty()) return {.error = std::move(renamed.error)};
  deletes_.send_owed(request);
  auto operation = std::make_unique<Operation>(shared_, client, sent, request, wall);
  for (const Operation::Part& part : operation->parts()) operation->encode(part, request, out);
  return {.operation = std::move(operation)};
}

void Caches::end_unnamed_writes(Client& client, const command::Spec& spec) {
  --client.scripts_in_flight;
  if (spec.id == command::Id::kSwapDb) {
    mirror_.clear();
  } else {
    mirror_.fence();
  }
}

void Caches::hang_up(Client& client) {
  if (leases_.size() == 0) return;
  for (CacheRead* read : client.reads) leases_.cancel(*read);
  leases_.hang_up(client.id);
  shared_.advance_soon();
}

void Caches::flushed(std::optional<int> db) {
  resolver_.flushed();
  mirror_.clear();
  leases_.flushed(db);
  shared_.advance_soon();
}

void Caches::drain() {
  leases_.drain();
  deletes_.drain();
  shared_.advance_soon();
}

void Caches::run_deferred() {
  leases_.advance(shared_.loop.now());
  shared_.rereads.together([this] {
    while (coalesce::Read* read = leases_.next_decided()) static_cast<CacheRead*>(read)->resume();
  });
  const coalesce::Time deadline = leases_.next_deadline();
  if (deadline != coalesce::kNever && (!timer_.active() || deadline < timer_.deadline()))
    timer_.start_at(deadline);
}

void Caches::on_invalidate(std::string_view stored_key) {
  const std::string_view prefix = shared_.wire.prefix.text();
  if (leases_.size() == 0 || !stored_key.starts_with(prefix)) return;
  const std::string_view name = stored_key.substr(prefix.size());
  const auto recorded = Records::key_of(name);
  leases_.changed(recorded.value_or(name), recorded.has_value());
  shared_.advance_soon();
}

void Caches::on_flush() {
  leases_.anything_changed();
  shared_.advance_soon();
}

}  // namespace respite::cache
