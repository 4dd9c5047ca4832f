#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "cache/wire.h"
#include "coalesce/lease_store.h"
#include "resp/reply.h"

namespace respite::cache {

// The lease records in Redis: their names, and the commands that work on them. Keys here have no prefix.
class Records final : public coalesce::LeaseStore {
 public:
  static constexpr std::string_view kPattern = "__respite__:lease:*";

  using OnAnswer = std::function<void(coalesce::Key&, coalesce::Answer)>;

  Records(Wire wire, OnAnswer on_answer) : wire_(wire), on_answer_(std::move(on_answer)) {}

  void acquire(coalesce::Key& key, const coalesce::Subject& subject, const coalesce::Ask& ask) override;
  void release(const coalesce::Subject& subject, const coalesce::Release& release) override;
  [[nodiscard]] bool is_idle() const { return unanswered_ == 0; }

  // The command that goes before a delete of `key`.
  void encode_revocation(resp::Buffer& out, std::string_view key) const;
  // The command that goes after a fill of `key`, in the same transaction.
  void encode_guard(resp::Buffer& out, std::string_view key, std::string_view claim) const;
  [[nodiscard]] static bool guard_discarded(resp::Value reply) { return reply.integer(1) == 0; }

  // The key that `name` is the record of, if it is a record.
  [[nodiscard]] static std::optional<std::string_view> key_of(std::string_view name);

 private:
  [[nodiscard]] std::string stored_name(std::string_view key) const;
  void encode_script(resp::Buffer& out, std::string_view script, std::string_view key,
                     std::initializer_list<std::string_view> arguments) const;
  resp::Buffer& begin(const coalesce::Subject& subject);

  Wire wire_;
  OnAnswer on_answer_;
  size_t unanswered_ = 0;
};

}  // namespace respite::cache
