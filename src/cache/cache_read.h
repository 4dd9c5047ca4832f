#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cache/shared.h"
#include "coalesce/read.h"

namespace respite::cache {

class Reads;

// One GET, GETEX, MGET or hash read with a key in `caches`, from the client's request to its reply. It takes
// a reply from Redis, from local copies or from `on_outage`; lets Leases decide about the keys that are
// missing or due; and then answers, or asks Redis again. Reads owns it, and uses it again afterwards.
class CacheRead final : public coalesce::Read, upstream::ReplySink {
 public:
  CacheRead(Shared& shared, Reads& owner) : shared_(shared), owner_(owner) {}

  // `sent` has the client's names, and `request` the real ones.
  void start(Client& from, Slot slot, const command::Request& sent, const command::Request& request);
  // Leases has decided.
  void resume();

  // What happens behind it on its connection. `keys` are sorted, and `key` is empty for no key of a cache.
  void before_write(int db, std::span<const std::string_view> keys);
  void before_any_command();
  void before_stuck_reply(std::string_view key);

  [[nodiscard]] Slot slot() const { return slot_; }

 private:
  friend class Reads;

  enum class Source : uint8_t { kRedis, kLocal, kStale, kFallback };
  struct Key {
    KeyInfo info;
    Source source = Source::kRedis;
    // Until Redis expires it, where that matters and is known.
    std::optional<config::Duration> left;
    bool was_missing = false;
    bool wants_copy = false;
    // A write behind the read may bring its value.
    bool may_see_own_write = false;
  };

  [[nodiscard]] bool is_mget() const { return spec_->id == command::Id::kMGet; }
  bool read_locally();
  void send(const command::Request& request);
  void ask_for_lifetimes();
  void read_again();
  void on_reply(uint64_t tag, const upstream::Reply& reply) override;
  void take_redis_reply(std::string_view frame);
  void take_outage(std::string_view error);
  void consider(std::string_view frame);
  void on_held() override;
  void follow_invalidations();
  void proceed();
  void seal();
  void conclude();
  void count(const Key& key, bool miss);
  void fail(std::string_view frame);
  void answer(std::string_view frame);

  Shared& shared_;
  Reads& owner_;
  std::list<CacheRead>::iterator place_in_owner_;
  std::list<CacheRead*>::iterator place_in_client_;

  Client* client_ = nullptr;
  Slot slot_ = 0;
  const command::Spec* spec_ = nullptr;
  int db_ = 0;
  resp::Protocol protocol_ = resp::Protocol::kResp2;
  std::vector<Key> keys_;
  // The arguments after the key, where there is only one.
  resp::OwnedArgs rest_;
  bool has_plain_keys_ = false;
  bool has_write_behind_ = false;

  // Of a GETEX that changes the key's lifetime.
  std::optional<lifetime::Plan> plan_;
  std::optional<mirror::Mirror::Write> local_write_;

  size_t unanswered_ = 0;
  // Leases knows of it.
  bool consulted_ = false;
  resp::Buffer reply_;
  std::vector<resp::Value> values_;
  std::optional<coalesce::Time> held_since_;
};

}  // namespace respite::cache
