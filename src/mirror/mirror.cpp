#include "mirror/mirror.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "config/settings.h"
#include "local/store.h"
#include "net/loop.h"
#include "resp/reply.h"
#include "resp/writer.h"
#include "upstream/router.h"

namespace respite::mirror {
namespace {

using local::Instant;
using std::chrono::milliseconds;

// Keys share these by hash. Sharing one only costs a key the copy that it would have fetched just then.
constexpr size_t kGuards = 4096;
constexpr size_t kMostFetches = 256;
// Longer lifetimes are cut to this, which the clock can still add.
constexpr milliseconds kLongestLife = std::chrono::years(100);

size_t hash_of_text(std::string_view text) { return std::hash<std::string_view>{}(text); }
size_t guard_of(std::string_view key) { return hash_of_text(key) % kGuards; }

}  // namespace

// A copy is fetched with PTTL and then GET on the tracking lane. Redis tracks the key from the first, so
// whatever changes it afterwards sends a push, which spoils the fetch or drops the copy. This sidecar's
// own writes are acknowledged before their push, so they do the same directly.
class Mirror::Impl final : public upstream::Observer, public upstream::ReplySink {
 public:
  Impl(net::Loop& loop, upstream::Router& router, std::string prefix, size_t limit)
      : loop_(loop), router_(router), prefix_(std::move(prefix)), limit_(limit) {
    router_.add_observer(*this);
  }
  ~Impl() { router_.remove_observer(*this); }

  std::optional<Copy> lookup(const config::Cache& cache, local::Name name) {
    if (!store_) return std::nullopt;
    const Instant now = loop_.now();
    const local::Entry* entry = store_->read(name, now);
    if (!is_current(entry, cache, now) || fences_passed_ != fences_ || !router_.tracking_fresh()) {
      return std::nullopt;
    }
    return copy_of(*entry, now);
  }

  std::optional<Copy> stale(local::Name name) {
    const local::Entry* entry = store_ ? store_->peek(name, loop_.now()) : nullptr;
    return entry == nullptr ? std::nullopt : std::optional(copy_of(*entry, loop_.now()));
  }

  void observe_read(const config::Cache& cache, local::Name name, std::string_view frame) {
    const resp::Value reply(frame);
    if (reply.is_error()) return;
    if (!store_) store_.emplace(limit_);
    const Instant now = loop_.now();
    if (const local::Entry* entry = store_->peek(name, now)) {
      if (entry->value() == frame && entry->generation() == generation_) return;
      // A client that saw the newer value must not get the older one next.
      if (entry->value() != frame) store_->erase(name.key);
    }
    Guard& guard = guards_[guard_of(name.key)];
    if (guard.fetch != nullptr && guard.fetch->key == name.key && guard.fetch->seen != hash_of_text(frame)) {
      guard.fetch->spoiled = true;
    }
    if (reply.is_null() || guard.fetch != nullptr || guard.writes > 0) return;
    // What is being fetched is in Redis's and Respite's buffers, so it is bounded too.
    if (fetches_.size() == kMostFetches || fetching_bytes_ > limit_ / 4) return;
    if (store_->would_admit(name, frame.size(), now)) fetch(cache, name, frame);
  }

  Write begin_write(std::string_view key) {
    forget(key);
    const size_t index = guard_of(key);
    ++guards_[index].writes;
    return index;
  }
  void end_write(Write write) { --guards_[write].writes; }

  void fence() {
    if (!store_ || (store_->size() == 0 && fetches_.empty())) return;
    if (fences_++ == fences_passed_) send_fence();
  }

  void clear() {
    if (store_) store_->clear();
    spoil_fetches();
  }

  [[nodiscard]] size_t bytes() const { return store_ ? store_->bytes() : 0; }

 private:
  struct Fetch {
    int db = 0;
    std::string key;
    size_t size = 0;
    size_t seen = 0;  // The hash of the value that a client got.
    Instant sent;
    std::optional<milliseconds> max_age;
    std::optional<Instant> expires;  // Known from the first reply on.
    bool spoiled = false;
  };

  struct Guard {
    uint32_t writes = 0;
    Fetch* fetch = nullptr;
  };

  [[nodiscard]] bool is_current(const local::Entry* entry, const config::Cache& cache, Instant now) const {
    return entry != nullptr && entry->generation() == generation_ &&
           now + cache.stale_for.value_or(milliseconds(0)) < entry->expires();
  }

  static Copy copy_of(const local::Entry& entry, Instant now) {
    if (entry.expires() == Instant::max()) return {entry.value(), milliseconds::max()};
    return {entry.value(), std::chrono::floor<milliseconds>(entry.expires() - now)};
  }

  void fetch(const config::Cache& cache, local::Name name, std::string_view frame) {
    const size_t index = guard_of(name.key);
    guards_[index].fetch = &(fetches_[index] = Fetch{.db = name.db,
                                                     .key = std::string(name.key),
                                                     .size = name.key.size() + frame.size(),
                                                     .seen = hash_of_text(frame),
                                                     .sent = loop_.now(),
                                                     .max_age = cache.max_age});
    databases_.insert(name.db);
    fetching_bytes_ += guards_[index].fetch->size;
    const upstream::Route route{.db = name.db, .key = upstream::Key{prefix_, name.key}, .tracked = true};
    for (const std::string_view command : {"pttl", "get"}) {
      resp::Buffer& wire = router_.begin(route);
      resp::write_header(wire, '*', 2);
      resp::write_bulk(wire, command);
      resp::write_bulk(wire, prefix_, name.key);
      router_.commit(*this, index);
    }
  }

  void on_reply(uint64_t index, const upstream::Reply& reply) override {
    Fetch& fetch = *guards_[index].fetch;
    const resp::Value value(reply.frame);
    if (!fetch.expires) return take_lifetime(fetch, value.integer(-2));

    if (!fetch.spoiled && value.type() == '$' && !value.is_null()) {
      store_->insert({fetch.db, fetch.key}, reply.frame, *fetch.expires, generation_, loop_.now());
    }
    fetching_bytes_ -= fetch.size;
    guards_[index].fetch = nullptr;
    fetches_.erase(index);
  }

  // Counted from when it was asked for, so the copy never outlives the key.
  static void take_lifetime(Fetch& fetch, int64_t pttl) {
    if (pttl < -1) fetch.spoiled = true;
    milliseconds life = fetch.max_age.value_or(milliseconds::max());
    // Redis rounds its clock down, so a millisecond of this may be gone already.
    if (pttl >= 0) life = std::min(life, milliseconds(pttl - 1));
    fetch.expires = life > kLongestLife ? Instant::max() : fetch.sent + life;
  }

  // Redis writes a script's invalidations before it answers a PING that was sent after the script's reply.
  void send_fence() {
    static constexpr std::array<std::string_view, 1> kPing = {"ping"};
    pings_owed_ = databases_.size();
    for (const int db : databases_) {
      router_.broadcast({.db = db, .tracked = true}, kPing, [this, covered = fences_](auto replies) {
        if (std::ranges::any_of(replies, &upstream::Reply::failed)) on_tracking_lost();
        if (--pings_owed_ > 0) return;
        fences_passed_ = covered;
        if (fences_passed_ != fences_) send_fence();
      });
    }
  }

  void forget(std::string_view key) {
    if (!store_) return;
    store_->erase(key);
    Fetch* fetch = guards_[guard_of(key)].fetch;
    if (fetch != nullptr && fetch->key == key) fetch->spoiled = true;
  }

  void spoil_fetches() {
    for (auto& [index, fetch] : fetches_) fetch.spoiled = true;
  }

  void on_invalidate(std::string_view stored_key) override {
    if (stored_key.starts_with(prefix_)) forget(stored_key.substr(prefix_.size()));
  }
  void on_flush() override { clear(); }
  // The copies stay, for `stale`.
  void on_tracking_lost() override {
    ++generation_;
    spoil_fetches();
  }

  net::Loop& loop_;
  upstream::Router& router_;
  std::string prefix_;
  size_t limit_;
  std::optional<local::Store> store_;
  uint32_t generation_ = 0;
  std::vector<Guard> guards_ = std::vector<Guard>(kGuards);
  std::unordered_map<size_t, Fetch> fetches_;  // By guard.
  size_t fetching_bytes_ = 0;
  std::set<int> databases_;  // Each has its own tracking connections.
  size_t pings_owed_ = 0;
  uint64_t fences_ = 0;
  uint64_t fences_passed_ = 0;
};

Mirror::Mirror(net::Loop& loop, upstream::Router& router, std::string prefix, size_t limit)
    : impl_(std::make_unique<Impl>(loop, router, std::move(prefix), limit)) {}
Mirror::~Mirror() = default;

std::optional<Copy> Mirror::lookup(const config::Cache& cache, int db, std::string_view key) {
  return impl_->lookup(cache, {db, key});
}
std::optional<Copy> Mirror::stale(int db, std::string_view key) { return impl_->stale({db, key}); }
void Mirror::observe_read(const config::Cache& cache, int db, std::string_view key, std::string_view frame) {
  impl_->observe_read(cache, {db, key}, frame);
}
Mirror::Write Mirror::begin_write(std::string_view key) { return impl_->begin_write(key); }
void Mirror::end_write(Write write) { impl_->end_write(write); }
void Mirror::fence() { impl_->fence(); }
void Mirror::clear() { impl_->clear(); }
size_t Mirror::bytes() const { return impl_->bytes(); }

}  // namespace respite::mirror
