#pragma once

#include "client/session.h"

namespace respite::client {

// Runs a command that blocks, WAIT and WAITAOF included, on the client's own connection.
void run_blocking(Session& session, const command::Request& request, Slot slot);

}  // namespace respite::client
