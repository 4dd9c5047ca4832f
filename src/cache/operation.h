#pragma once

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cache/shared.h"

namespace respite::cache {

// Whether the command certainly removes its first key, or all of them.
bool deletes_keys(const command::Request& request);

// A command on `caches` keys that is never held: the commands that it becomes, and what its reply sets off.
//
// Construct it, `encode` each of its parts at once, then call `finish` or `fail`. Destroying it before that
// abandons it. It must not outlive its client.
class Operation {
 public:
  // One command for Redis.
  struct Part {
    enum class Kind : uint8_t { kRevocation, kStep, kGuard };
    Kind kind = Kind::kStep;
    uint32_t key = 0;
    uint32_t step = 0;
  };

  // `sent` has the client's names, and `request` the real ones.
  Operation(Shared& shared, Client& client, const command::Request& sent, const command::Request& request,
            lifetime::WallTime wall);
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  ~Operation();

  // The revocations come first, and need not be atomic with the rest. There are none if Respite has the
  // reply.
  [[nodiscard]] std::span<const Part> parts() const { return {parts_.data(), parts_.size()}; }
  // Whether the parts of different keys may run apart.
  [[nodiscard]] bool is_separable() const { return plan_.separable; }
  [[nodiscard]] std::string_view key(size_t index) const { return keys_[index].info.real; }
  void encode(const Part& part, const command::Request& request, resp::Buffer& out) const;

  // `replies` has one element for each part.
  void finish(std::span<const resp::Value> replies, resp::Buffer& out);
  // Redis could not be reached.
  void fail(std::string_view error, resp::Buffer& out);

 private:
  struct Key {
    KeyInfo info;
    bool written = false;
    bool deleted = false;
    bool discarded = false;
    // Discarded because it was meant for another day's key, so this one must stay as it is.
    bool dropped = false;
    coalesce::Write write;
    // Of a fill from before a new day or version, on the key that its miss was on.
    coalesce::Write former_write;
    std::optional<mirror::Mirror::Write> local_write;
    // Only of a fill that answers an outage miss.
    std::string value;
  };

  void mark_written_keys(const command::Request& request);
  void seal_reads_ahead();
  lifetime::Target begin_write(Key& key, const command::Request& request, uint32_t position);
  void judge_renamed_fill(Key& key, lifetime::Target& target);
  void list_parts();
  [[nodiscard]] std::string_view reply_to_unwritten_fill() const;
  [[nodiscard]] std::string_view name_as_sent(std::string_view real) const;
  void count_outcomes();
  void count_read(resp::Value reply);
  void end_writes(bool failed);

  Shared& shared_;
  Client& client_;
  const command::Spec& spec_;
  Access access_;
  int db_;
  resp::Protocol protocol_;
  bool returns_old_value_ = false;
  bool may_delete_ = false;
  bool ended_ = false;
  boost::container::small_vector<Key, 1> keys_;
  lifetime::Plan plan_;
  boost::container::small_vector<Part, 3> parts_;
};

}  // namespace respite::cache
