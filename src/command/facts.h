#pragma once

#include <span>
#include <string_view>

#include "command/spec.h"

namespace respite::command {

// The keys of a command that is known before the upstream has described it.
enum class KeyShape : uint8_t { kNone, kFirst, kAll, kPairs, kAfterScript };

// What Respite knows about a command that COMMAND does not tell. A command with no row is forwarded if its
// key specs are complete, and refused otherwise, so one that a new server adds is never a way out.
struct Fact {
  std::string_view name;
  Id id = Id::kOther;
  Handling handling = Handling::kForward;
  // Zero if the command is known only once the upstream lists it.
  int arity = 0;
  KeyShape keys = KeyShape::kNone;
  bool writes = false;
  RequestNames request = RequestNames::kNone;
  ReplyNames reply = ReplyNames::kNone;
  Timeout timeout = Timeout::kUnknown;
  Parser parser = Parser::kKeySpecs;
  bool never_allowed = false;
};

std::span<const Fact> facts();
// `name` is in lowercase, such as "config|get". Null if it has no row.
const Fact* find_fact(std::string_view name);

}  // namespace respite::command
