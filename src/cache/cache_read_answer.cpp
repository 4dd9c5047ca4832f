#include <algorithm>

#include "cache/cache_read.h"
#include "cache/reads.h"
#include "resp/writer.h"

// From a reply, by way of Leases, to the client.
namespace respite::cache {
namespace {

std::string rate_error(const config::Cache& cache) {
  return resp::error_frame("ERR respite: cache '" + cache.name +
                           "' is over its recompute_rate, and this miss got no turn within its wait");
}

}  // namespace

void CacheRead::consider(std::string_view frame) {
  find_values(*spec_, resp::Value(frame), values_);
  if (client_->gone || values_.size() != keys_.size()) return fail(frame);

  const coalesce::Time now = shared_.loop.now();
  std::vector<coalesce::Subject> missing;
  std::vector<coalesce::Subject> due;
  for (size_t i = 0; i < keys_.size(); ++i) {
    Key& key = keys_[i];
    const auto& policy = key.info.policy;
    if (key.wants_copy) shared_.mirror.observe_read(policy->cache, db_, key.info.real, values_[i].frame());
    key.wants_copy = false;
    if (is_miss(values_[i])) {
      key.was_missing = true;
      if (policy) missing.push_back(key.info.subject(db_));
      // Nothing says that this key is being filled.
      if (!policy) seal();
    } else if (key.left && policy->refreshes() && *key.left <= policy->refresh_window() && !is_sealed() &&
               shared_.leases.may_refresh(key.info.subject(db_), now)) {
      due.push_back(key.info.subject(db_));
    }
  }

  if (!missing.empty()) {
    shared_.leases.missing(*this, missing, now);
  } else if (!due.empty()) {
    shared_.leases.due(*this, due, now);
  } else {
    // A miss that an earlier round granted is no longer needed.
    shared_.leases.cancel(*this);
    for (size_t i = 0; i < keys_.size(); ++i) count(keys_[i], is_miss(values_[i]));
    return answer(frame);
  }
  consulted_ = true;
  if (reply_.empty()) reply_.append(frame);
  shared_.advance_soon();
}

void CacheRead::on_held() {
  held_since_ = shared_.loop.now();
  client_->set_held(slot_, true);
}

void CacheRead::resume() {
  if (!held_since_) return proceed();
  const Key& awaited = *std::ranges::find_if(keys_, &Key::was_missing);
  shared_.counters_of(awaited.info).hold_duration.observe(shared_.loop.now() - *held_since_);
  held_since_.reset();
  client_->set_held(slot_, false);
  shared_.resolver.has_namespaces() ? follow_invalidations() : proceed();
}

// A miss under a version that was invalidated during the hold would only buy one more fill to discard.
void CacheRead::follow_invalidations() {
  std::vector<std::string> names;
  names.reserve(keys_.size());
  for (const Key& key : keys_) names.push_back(key.info.real);
  shared_.resolver.when_versions_known(names, [this] {
    const auto name_now = [this](const Key& key) {
      return shared_.resolver.current(key.info.real).value_or(key.info.real);
    };
    const auto is_outdated = [&](const Key& key) { return name_now(key) != key.info.real; };
    if (client_->gone || is_sealed() || has_write_behind_ || std::ranges::none_of(keys_, is_outdated))
      return proceed();
    shared_.leases.redirect(*this);
    shared_.advance_soon();
    for (Key& key : keys_) key.info.real = name_now(key);
    read_again();
  });
}

void CacheRead::proceed() {
  if (client_->gone) return fail(reply_.view());
  if (must_read_again() && !is_sealed()) return read_again();
  conclude();
}

// Answers with the reply in hand, less what Leases has changed.
void CacheRead::conclude() {
  using State = coalesce::Want::State;
  find_values(*spec_, resp::Value(reply_.view()), values_);
  resp::Buffer out;
  if (is_mget()) resp::write_header(out, '*', keys_.size());
  std::vector<bool> misses(keys_.size());
  for (size_t i = 0; i < keys_.size(); ++i) {
    Key& key = keys_[i];
    const coalesce::Want* wanted = want(key.info.real);
    const State state = wanted != nullptr ? wanted->state : State::kPresent;
    if (state == State::kRefused) {
      const config::Cache& cache = key.info.policy->cache;
      if (!cache.fallback || of_hash) {
        shared_.registry.count_error(metrics::Cause::kRecomputeRate);
        return fail(rate_error(cache));
      }
      key.source = Source::kFallback;
      resp::write_bulk(out, *cache.fallback);
    } else if (state == State::kGiven) {
      resp::write_bulk(out, wanted->value);
    } else if (state == State::kMiss && wanted->refresh) {
      misses[i] = true;
      out.append(resp::null_frame(protocol_));
    } else {
      misses[i] = is_miss(values_[i]);
      out.append(of_hash ? reply_.view() : values_[i].frame());
    }
  }
  for (size_t i = 0; i < keys_.size(); ++i) count(keys_[i], misses[i]);
  shared_.leases.finish(*this);
  answer(out.view());
}

void CacheRead::count(const Key& key, bool miss) {
  using metrics::From;
  if (miss) return shared_.count_miss(db_, key.info);
  if (key.source == Source::kFallback) return;
  From from = key.source == Source::kLocal ? From::kLocal : From::kRedis;
  if (key.was_missing) from = From::kFill;
  const bool past_deadline =
      key.left && key.info.policy->cache.stale_for && *key.left <= key.info.policy->stale_for();
  if (past_deadline || key.source == Source::kStale) from = From::kStale;
  shared_.counters_of(key.info).count_hit(from);
}

// Answers without handing out any miss.
void CacheRead::fail(std::string_view frame) {
  shared_.leases.cancel(*this);
  answer(frame);
}

void CacheRead::answer(std::string_view frame) {
  if (consulted_) shared_.advance_soon();
  // `frame` may lie in here, and this object is free for another read before the client is told.
  const resp::Buffer reply = std::move(reply_);
  rest_ = resp::OwnedArgs();
  owner_.complete(*this, frame);
}

}  // namespace respite::cache
