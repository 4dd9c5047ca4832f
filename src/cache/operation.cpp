#include "cache/operation.h"

#include <algorithm>

#include "cache/cache_read.h"
#include "command/keys.h"
#include "lifetime/set_options.h"
#include "naming/replies.h"
#include "resp/writer.h"

namespace respite::cache {
namespace {

using command::Id;

bool has_passed(std::string_view time, lifetime::Expiry unit) {
  using std::chrono::duration_cast;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  int64_t latest = 0;
  if (unit == lifetime::Expiry::kExAt) latest = duration_cast<std::chrono::seconds>(now).count();
  if (unit == lifetime::Expiry::kPxAt) latest = duration_cast<std::chrono::milliseconds>(now).count();
  const auto number = resp::to_integer(time);
  return number && *number <= latest;
}

bool moves_first_key(Id id) { return id == Id::kRename || id == Id::kRenameNx || id == Id::kMove; }

}  // namespace

bool deletes_keys(const command::Request& request) {
  using enum lifetime::Expiry;
  switch (request.spec->id) {
    case Id::kExpire:
    case Id::kPExpire:
      return has_passed(request.args[2], kPx);
    case Id::kExpireAt:
      return has_passed(request.args[2], kExAt);
    case Id::kPExpireAt:
      return has_passed(request.args[2], kPxAt);
    case Id::kGetEx: {
      const auto options = lifetime::parse_set_options(request.args.subspan(2));
      return options && options->expiry >= kExAt && has_passed(options->time, options->expiry);
    }
    default:
      return access_of(*request.spec) == Access::kDelete || moves_first_key(request.spec->id);
  }
}

Operation::Operation(Shared& shared, Client& client, const command::Request& sent,
                     const command::Request& request, lifetime::WallTime wall)
    : shared_(shared),
      client_(client),
      spec_(*request.spec),
      access_(access_of(spec_)),
      db_(request.db),
      protocol_(request.protocol),
      keys_(request.keys.size()) {
  for (size_t i = 0; i < keys_.size(); ++i) {
    shared.describe(request.args[request.keys[i]], sent.args[request.keys[i]], keys_[i].info);
  }
  if (spec_.id == Id::kSet) {
    const auto options = lifetime::parse_set_options(request.args.subspan(3));
    returns_old_value_ = options && options->get;
  }
  if (spec_.writes) mark_written_keys(request);
  if (spec_.writes && !client.reads.empty()) seal_reads_ahead();

  boost::container::small_vector<lifetime::Target, 1> targets;
  targets.reserve(keys_.size());
  for (size_t i = 0; i < keys_.size(); ++i)
    targets.push_back(begin_write(keys_[i], request, request.keys[i]));
  plan_ = lifetime::plan(request, {targets.data(), targets.size()}, shared.lifetime_context(wall));
  if (plan_.error.empty()) list_parts();
}

Operation::~Operation() { end_writes(true); }

void Operation::mark_written_keys(const command::Request& request) {
  const bool is_script = spec_.handling == command::Handling::kScript;
  may_delete_ = is_script && shared_.wire.scripts.may_delete(request);
  const bool deletes = deletes_keys(request);
  std::vector<uint32_t> written;
  if (access_ == Access::kWrite && !is_script) command::find_written_keys(spec_, request.args, written);
  for (size_t i = 0; i < keys_.size(); ++i) {
    keys_[i].deleted = deletes && (i == 0 || !moves_first_key(spec_.id));
    keys_[i].written = access_ != Access::kWrite || is_script || keys_[i].deleted ||
                       std::ranges::binary_search(written, request.keys[i]);
  }
}

void Operation::seal_reads_ahead() {
  std::vector<std::string_view> written;
  for (const Key& key : keys_) {
    if (key.written) written.emplace_back(key.info.real);
  }
  std::ranges::sort(written);
  for (CacheRead* read : client_.reads) read->before_write(db_, written);
}

lifetime::Target Operation::begin_write(Key& key, const command::Request& request, uint32_t position) {
  using Kind = coalesce::Write::Kind;
  lifetime::Target target = shared_.target_of(key.info);
  if (!key.info.policy || !key.written) return target;
  if (key.info.is_local()) key.local_write = shared_.mirror.begin_write(key.info.real);

  const bool is_fill = access_ == Access::kFill && client_.id != kOwnClient;
  Kind kind = is_fill ? Kind::kFill : Kind::kUpdate;
  if (access_ == Access::kExpiry || access_ == Access::kRead) kind = Kind::kExpiry;
  if (key.deleted || may_delete_) kind = Kind::kDelete;
  key.write = shared_.leases.begin_write(client_.id, key.info.subject(db_), kind, shared_.loop.now());
  target.since_miss = std::chrono::ceil<std::chrono::milliseconds>(key.write.since_miss);
  target.refreshing = key.write.refreshing;
  if (key.write.late) target.fate = lifetime::Fate::kDelete;

  if (is_fill && !key.info.alias.empty()) judge_renamed_fill(key, target);
  const size_t value_at = position + (spec_.id == Id::kSetEx || spec_.id == Id::kPSetEx ? 2 : 1);
  if (key.write.answers_outage && value_at < request.args.size()) key.value = request.args[value_at];
  return target;
}

void Operation::judge_renamed_fill(Key& key, lifetime::Target& target) {
  const auto late = shared_.resolver.judge_fill(db_, key.info.alias, key.info.real);
  if (!late) return;
  key.dropped = !late->deletes;
  target.fate = late->deletes ? lifetime::Fate::kDelete : lifetime::Fate::kDrop;
  if (late->former.empty()) return;
  // This ends the lease that readers of the former key are waiting on.
  key.former_write = shared_.leases.begin_write(client_.id, {key.info.policy, db_, late->former},
                                                coalesce::Write::Kind::kFill, shared_.loop.now());
}

void Operation::list_parts() {
  if (plan_.steps.empty()) plan_.steps.push_back({.reply = lifetime::Step::Reply::kClients});
  for (uint32_t i = 0; i < keys_.size(); ++i) {
    const Key& key = keys_[i];
    if (key.info.policy && (key.deleted || may_delete_))
      parts_.push_back({.kind = Part::Kind::kRevocation, .key = i});
  }
  for (uint32_t i = 0; i < plan_.steps.size(); ++i)
    parts_.push_back({.key = plan_.steps[i].target, .step = i});
  for (uint32_t i = 0; i < keys_.size(); ++i) {
    Key& key = keys_[i];
    key.discarded = plan_.outcomes[i].discarded;
    if (!key.write.claim.empty() && !key.discarded) parts_.push_back({.kind = Part::Kind::kGuard, .key = i});
  }
  if (plan_.separable) std::ranges::stable_sort(parts_, {}, &Part::key);
}

void Operation::encode(const Part& part, const command::Request& request, resp::Buffer& out) const {
  switch (part.kind) {
    case Part::Kind::kRevocation:
      return shared_.records.encode_revocation(out, key(part.key));
    case Part::Kind::kStep:
      return shared_.encode(out, plan_.steps[part.step], request);
    case Part::Kind::kGuard:
      return shared_.records.encode_guard(out, key(part.key), keys_[part.key].write.claim);
  }
}

void Operation::finish(std::span<const resp::Value> replies, resp::Buffer& out) {
  if (!plan_.error.empty()) {
    shared_.registry.count_error(metrics::Cause::kInvalidWrite);
    out.append(plan_.error);
    return end_writes(true);
  }

  boost::container::small_vector<resp::Value, 2> step_replies;
  bool undone = false;
  for (size_t i = 0; i < parts_.size(); ++i) {
    if (parts_[i].kind == Part::Kind::kStep) step_replies.push_back(replies[i]);
    if (parts_[i].kind == Part::Kind::kGuard && Records::guard_discarded(replies[i])) {
      undone = keys_[parts_[i].key].discarded = true;
    }
  }
  resp::Buffer whole;
  plan_.finish({step_replies.data(), step_replies.size()}, whole);
  const resp::Value reply(whole.view());
  if (!reply.is_error()) {
    count_outcomes();
    if (access_ == Access::kRead || access_ == Access::kHashRead) count_read(reply);
  }
  end_writes(reply.is_error());

  resp::Buffer stripped;
  const bool hides_reply = undone && !returns_old_value_ && !reply.is_error();
  if (hides_reply) return out.append(reply_to_unwritten_fill());
  const resp::Value bare(shared_.wire.strip(spec_, whole.view(), stripped));
  if (bare.is_error("NOGROUP")) {
    std::string error(bare.frame());
    for (const Key& key : keys_) {
      if (!key.info.alias.empty()) naming::restore_name_in_error(error, key.info.real, key.info.alias);
    }
    return out.append(error);
  }
  naming::restore_names(out, spec_, bare, [this](std::string_view real) { return name_as_sent(real); });
}

std::string_view Operation::name_as_sent(std::string_view real) const {
  const auto key = std::ranges::find_if(keys_, [real](const Key& each) { return each.info.real == real; });
  return key == keys_.end() || key->info.alias.empty() ? real : std::string_view(key->info.alias);
}

void Operation::fail(std::string_view error, resp::Buffer& out) {
  const bool accepted = std::ranges::all_of(keys_, [](const Key& key) { return key.write.answers_outage; }) &&
                        std::ranges::all_of(keys_, [this](const Key& key) {
                          return key.dropped || shared_.deletes.owe(db_, key.info.real);
                        });
  for (const Key& key : keys_) {
    if (accepted && !key.discarded) shared_.leases.hand_over(key.write, key.value);
  }
  end_writes(!accepted);
  out.append(accepted ? reply_to_unwritten_fill() : error);
}

std::string_view Operation::reply_to_unwritten_fill() const {
  if (returns_old_value_) return resp::null_frame(protocol_);
  return spec_.id == Id::kSetNx ? ":1\r\n" : resp::kOk;
}

void Operation::count_outcomes() {
  for (size_t i = 0; i < keys_.size(); ++i) {
    const lifetime::Outcome& outcome = plan_.outcomes[i];
    metrics::CacheCounters& counters = shared_.counters_of(keys_[i].info);
    counters.keepttl_upgrades += outcome.kept_ttl ? 1 : 0;
    counters.outdated_writes += outcome.outdated ? 1 : 0;
    counters.writes_without_ttl += outcome.without_ttl && !keys_[i].discarded ? 1 : 0;
  }
}

void Operation::count_read(resp::Value reply) {
  std::vector<resp::Value> values;
  find_values(spec_, reply, values);
  for (size_t i = 0; i < std::min(keys_.size(), values.size()); ++i) {
    const KeyInfo& key = keys_[i].info;
    if (!is_miss(values[i])) {
      shared_.counters_of(key).count_hit(metrics::From::kRedis);
      continue;
    }
    shared_.count_miss(db_, key);
    if (!key.policy || access_ != Access::kRead || client_.id == kOwnClient) continue;
    shared_.leases.missed(client_.id, key.subject(db_), shared_.loop.now());
    shared_.advance_soon();
  }
}

void Operation::end_writes(bool failed) {
  using Outcome = coalesce::Write::Outcome;
  if (std::exchange(ended_, true)) return;
  for (const Key& key : keys_) {
    if (!key.written) continue;
    if (!key.info.policy) {
      shared_.on_plain_write(db_, key.info.real, access_);
      continue;
    }
    if (key.local_write) shared_.mirror.end_write(*key.local_write);
    const Outcome outcome = failed ? Outcome::kFailed : key.discarded ? Outcome::kDiscarded : Outcome::kDone;
    shared_.leases.end_write(key.write, outcome);
    shared_.leases.end_write(key.former_write, failed ? Outcome::kFailed : Outcome::kDiscarded);
    if (key.write.key != nullptr || key.former_write.key != nullptr) shared_.advance_soon();

    const config::Cache& cache = key.info.policy->cache;
    if (key.deleted && !failed && cache.delete_again_after) {
      shared_.deletes.repeat(db_, key.info.real, *cache.delete_again_after);
    }
    if (outcome == Outcome::kDiscarded && !key.write.answers_miss && !key.former_write.answers_miss) {
      key.info.policy->counters.count_refresh(metrics::Trigger::kMiss, metrics::Result::kDiscarded);
    }
  }
}

}  // namespace respite::cache
