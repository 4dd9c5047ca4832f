#pragma once

#include <string>
#include <string_view>

#include "command/table.h"

namespace respite::prefix {

struct WrappedScript {
  std::string text;
  bool may_delete = false;
};

// Puts the prelude before a script, with no more of it than that script can need: Redis reads and hashes
// all of it on every EVAL. Reading a script wrongly can make it fail, but cannot let a call out unconfined.
class ScriptWrapper {
 public:
  // Make a new one after the table loads.
  ScriptWrapper(std::string_view prefix, const command::Table& table);

  // The text has the same line numbers as `source`.
  [[nodiscard]] WrappedScript wrap(std::string_view source) const;

 private:
  const command::Table& table_;
  std::string prelude_;
  std::string other_commands_;
  std::string globals_;
};

}  // namespace respite::prefix
