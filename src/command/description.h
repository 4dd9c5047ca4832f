#pragma once

#include "command/facts.h"
#include "command/spec.h"
#include "resp/reply.h"

namespace respite::command {

// Sets everything in `spec` but its name, words and index.
void describe(Spec& spec, const Fact& fact);

// The same, from the command's row in the reply to COMMAND and from its Fact if it has one.
void describe(Spec& spec, resp::Value row);

}  // namespace respite::command
