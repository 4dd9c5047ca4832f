#pragma once

#include <memory>
#include <string_view>

#include "command/table.h"
#include "prefix/prefix.h"

namespace respite::prefix {

// Runs scripts inside the prefix, by sending each with a prelude, and hides that from clients: they see
// the SHA1 of their own text. It remembers a bounded number of scripts; one that it forgot is NOSCRIPT.
// Every request here is kScript. `prefix` and `table` must outlive it.
class Scripts {
 public:
  static constexpr size_t kCapacity = 8192;

  Scripts(const Prefix& prefix, const command::Table& table);
  ~Scripts();

  // Appends the request as exactly one command.
  void encode(resp::Buffer& out, const command::Request& request);

  [[nodiscard]] static bool needs_strip(const command::Spec& spec, std::string_view frame) {
    return spec.id == command::Id::kScriptLoad || frame.starts_with('-');
  }
  // Appends any reply to `spec`, or its element of EXEC's, with the client's SHA1s.
  void strip_reply(resp::Buffer& out, const command::Spec& spec, std::string_view frame) const;

  // Whether the script that an EVAL or EVALSHA runs names a command that deletes, or computes the name
  // of one that it calls.
  [[nodiscard]] bool may_delete(const command::Request& request);

  // The number of scripts remembered.
  [[nodiscard]] size_t size() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace respite::prefix
