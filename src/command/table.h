#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "command/keys.h"
#include "command/spec.h"
#include "resp/reply.h"

namespace respite::command {

// Every known command: Respite's own facts, merged with what the upstream says about its commands.
// Before `load`, it knows the commands that Respite answers itself and the common ones on strings.
//
// For each request: `find`; if that gives nothing, answer `unknown_error`; unless the spec `fits`, answer
// `arity_error`; if it is kRefused, answer `refusal_error`; else `find_keys`.
class Table {
 public:
  // `allow` names refused commands to forward, in any case: "CONFIG SET", or "CONFIG" for all its forms.
  explicit Table(std::span<const std::string> allow = {});
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table();

  // Takes the reply to COMMAND, in either protocol, on every reconnect. A Spec keeps its address, name,
  // id and index for ever. Returns false, and changes nothing, if the reply is not a list of commands.
  bool load(resp::Value commands);
  [[nodiscard]] bool loaded() const { return loads_ > 0; }
  [[nodiscard]] uint64_t loads() const { return loads_; }

  // The command or subcommand that `args`, which is not empty, calls; null if it is unknown.
  [[nodiscard]] const Spec* find(resp::Args args) const;
  // The error frame for a request that `find` does not know.
  [[nodiscard]] std::string unknown_error(resp::Args args) const;

  // All known commands and subcommands, by name.
  [[nodiscard]] std::vector<const Spec*> specs() const;
  // One more than the highest `Spec::index` so far.
  [[nodiscard]] size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    Spec spec;
    bool known = false;
    std::vector<Entry*> subcommands;
  };

  [[nodiscard]] size_t slot_of(std::string_view name) const;
  Entry* entry_for(std::string_view name);
  void reset();
  void learn(resp::Value description);
  void apply_allow();

  std::vector<std::string> allow_;
  std::deque<Entry> entries_;
  // The top-level commands, hashed by name with open addressing.
  std::vector<Entry*> slots_;
  uint64_t loads_ = 0;
};

// Error frames. The first is Redis's own.
std::string arity_error(const Spec& spec);
std::string refusal_error(const Spec& spec);

// False for a command, named as in `allow`, that cannot work on a connection that clients share.
bool can_be_allowed(std::string_view name);

}  // namespace respite::command
