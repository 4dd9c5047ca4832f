#pragma once

#include <string>
#include <string_view>

#include "client/session.h"

namespace respite::client {

// CLIENT ID, INFO, LIST, GETNAME, SETNAME and SETINFO, which concern this sidecar's own clients.
bool is_client_command(command::Id id);
// Returns the reply.
std::string run_client_command(Session& session, const command::Request& request);

// An error frame about `what` if the name cannot stand in CLIENT LIST; else empty.
std::string name_error(std::string_view what, std::string_view name);

}  // namespace respite::client
