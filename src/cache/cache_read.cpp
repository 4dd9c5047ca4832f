#include "cache/cache_read.h"

#include <algorithm>
#include <numeric>

#include "cache/reads.h"
#include "resp/writer.h"

// From the request to a reply that Leases has yet to see. cache_read_answer.cpp has the rest.
namespace respite::cache {
namespace {

// The tag of the read itself. Any other is the index of a key whose lifetime was asked for.
constexpr uint64_t kTheRead = UINT64_MAX;

}  // namespace

void CacheRead::start(Client& from, Slot slot, const command::Request& sent,
                      const command::Request& request) {
  reset(from.id, access_of(*request.spec) == Access::kHashRead);
  client_ = &from;
  slot_ = slot;
  spec_ = request.spec;
  db_ = request.db;
  protocol_ = request.protocol;
  consulted_ = has_plain_keys_ = has_write_behind_ = false;
  keys_.resize(request.keys.size());
  for (size_t i = 0; i < keys_.size(); ++i) {
    keys_[i] = {.info = std::move(keys_[i].info)};
    shared_.describe(request.args[request.keys[i]], sent.args[request.keys[i]], keys_[i].info);
    has_plain_keys_ |= !keys_[i].info.policy;
  }
  if (!is_mget() && request.args.size() > 2) rest_ = resp::OwnedArgs(request.args.subspan(2));

  if (read_locally()) return consider(reply_.view());
  send(request);
}

bool CacheRead::read_locally() {
  if ((spec_->id != command::Id::kGet && !is_mget()) || client_->scripts_in_flight > 0) return false;
  size_t copies = 0;
  for (Key& key : keys_) {
    if (!key.info.is_local()) continue;
    const auto copy = shared_.mirror.lookup(key.info.policy->cache, db_, key.info.real);
    key.wants_copy = !copy;
    if (!copy) continue;
    if (copies++ == 0 && is_mget()) resp::write_header(reply_, '*', keys_.size());
    reply_.append(copy->frame);
    key.left = copy->left;
  }
  if (copies < keys_.size()) {
    reply_.release();
    return false;
  }
  for (Key& key : keys_) key.source = Source::kLocal;
  return true;
}

void CacheRead::send(const command::Request& request) {
  const bool with_lifetimes = !consulted_ && !of_hash;
  const bool changes_lifetime = spec_->id == command::Id::kGetEx && request.args.size() > 2;
  if (changes_lifetime) {
    const lifetime::Target target = shared_.target_of(keys_.front().info);
    plan_ = lifetime::plan(request, {&target, 1}, shared_.lifetime_context(shared_.loop.wall()));
    if (plan_->steps.empty()) plan_.reset();
    if (keys_.front().info.is_local()) local_write_ = shared_.mirror.begin_write(keys_.front().info.real);
  }
  for (Key& key : keys_) key.left.reset();

  // When the value comes last, it goes to the client without being copied.
  if (with_lifetimes && !changes_lifetime) ask_for_lifetimes();
  if (consulted_ && !plan_) {
    shared_.rereads.send(request, *this, kTheRead);
  } else {
    resp::Buffer& out = shared_.wire.router.begin(shared_.wire.route(request));
    shared_.encode(out, plan_ ? plan_->steps.front() : lifetime::Step(), request);
    shared_.wire.router.commit(*this, kTheRead);
  }
  ++unanswered_;
  if (with_lifetimes && changes_lifetime) ask_for_lifetimes();
}

void CacheRead::ask_for_lifetimes() {
  for (size_t i = 0; i < keys_.size(); ++i) {
    const KeyInfo& key = keys_[i].info;
    if (!key.policy || !key.policy->refreshes()) continue;
    resp::Buffer& out = shared_.wire.router.begin(shared_.wire.route(db_, protocol_, key.real));
    out.append("*2\r\n$4\r\npttl\r\n");
    resp::write_bulk(out, shared_.wire.prefix.text(), key.real);
    shared_.wire.router.commit(*this, i);
    ++unanswered_;
  }
}

void CacheRead::read_again() {
  std::vector<std::string_view> words = {spec_->name};
  for (const Key& key : keys_) words.emplace_back(key.info.real);
  words.append_range(rest_.args());
  std::vector<uint32_t> positions(keys_.size());
  std::ranges::iota(positions, 1);
  reply_.release();
  send({spec_, words, positions, db_, protocol_});
}

void CacheRead::on_reply(uint64_t tag, const upstream::Reply& reply) {
  --unanswered_;
  std::string_view frame = reply_.view();
  if (tag != kTheRead) {
    const int64_t left = resp::Value(reply.frame).integer(-1);
    if (left >= 0) keys_[tag].left = config::Duration(left);
  } else {
    if (local_write_) shared_.mirror.end_write(*std::exchange(local_write_, std::nullopt));
    in_outage = reply.failed();
    const resp::Value value(reply.frame);
    if (plan_) {
      std::exchange(plan_, std::nullopt)->finish({&value, 1}, reply_);
    } else if (unanswered_ > 0) {
      reply_.append(reply.frame);
    }
    frame = reply_.empty() ? reply.frame : reply_.view();
  }
  if (unanswered_ > 0) return;
  if (in_outage) return take_outage(frame);
  take_redis_reply(frame);
}

void CacheRead::take_redis_reply(std::string_view frame) {
  for (Key& key : keys_) key.source = Source::kRedis;
  if (!resp::Value(frame).is_error()) return consider(frame);
  resp::Buffer stripped;
  fail(shared_.wire.strip(*spec_, frame, stripped));
}

// Makes up the reply that `on_outage` and `fallback` ask for.
void CacheRead::take_outage(std::string_view error) {
  if (of_hash || has_plain_keys_) return fail(error);
  resp::Buffer made;
  if (is_mget()) resp::write_header(made, '*', keys_.size());
  for (Key& key : keys_) {
    const config::Cache& cache = key.info.policy->cache;
    const auto copy =
        cache.on_outage == config::OnOutage::kStale ? shared_.mirror.stale(db_, key.info.real) : std::nullopt;
    if (cache.on_outage == config::OnOutage::kMiss) {
      key.source = Source::kRedis;
      made.append(resp::null_frame(protocol_));
    } else if (copy) {
      key.source = Source::kStale;
      made.append(copy->frame);
    } else if (cache.fallback) {
      key.source = Source::kFallback;
      resp::write_bulk(made, *cache.fallback);
    } else {
      return fail(error);
    }
    key.left.reset();
    key.wants_copy = false;
  }
  reply_ = std::move(made);
  consider(reply_.view());
}

void CacheRead::before_write(int db, std::span<const std::string_view> keys) {
  has_write_behind_ = true;
  if (db != db_ || is_sealed()) return;
  for (Key& key : keys_) {
    if (key.may_see_own_write || !std::ranges::binary_search(keys, std::string_view(key.info.real))) continue;
    key.may_see_own_write = key.info.policy && shared_.leases.had_miss(client, key.info.subject(db_));
    if (!key.may_see_own_write) return seal();
  }
}

// Keys outside `caches` must be read in the order sent.
void CacheRead::before_any_command() {
  if (has_plain_keys_) seal();
}

void CacheRead::before_stuck_reply(std::string_view key) {
  if (is_hurried()) return;
  const bool is_own_key = std::ranges::any_of(keys_, [key](const Key& own) { return own.info.real == key; });
  const bool may_block = std::ranges::all_of(
      keys_, [](const Key& own) { return !own.info.policy || own.info.policy->cache.hold_pipeline; });
  if (is_own_key || may_block) return;
  shared_.leases.hurry(*this, shared_.loop.now());
  if (consulted_) shared_.advance_soon();
}

void CacheRead::seal() {
  shared_.leases.seal(*this);
  if (consulted_) shared_.advance_soon();
}

}  // namespace respite::cache
