#pragma once

#include "client/session.h"
#include "resp/reply.h"

// What clients are told about the server: one Redis that holds this environment alone, and no secrets.
namespace respite::client {

// PING, INFO, CONFIG GET, and the commands of a cluster-aware client.
void run_server_view(Session& session, const command::Request& request, Slot slot);

// Whether the command is among those that Redis always answers, for `write_server_view` to pass on.
bool is_asked_upstream(command::Id id);
void write_server_view(const Shared& shared, command::Id id, resp::Value reply, resp::Buffer& out);

}  // namespace respite::client
