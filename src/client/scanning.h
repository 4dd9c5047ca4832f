#pragma once

#include "client/link.h"
#include "client/services.h"
#include "resp/reply.h"

namespace respite::client {

// KEYS, SCAN, DBSIZE, RANDOMKEY, FLUSHDB and FLUSHALL, for this environment alone and on every primary.
void run_scanning(Shared& shared, const command::Request& request, Callback done);

// Appends a KEYS or SCAN for one server.
void encode_listing(Shared& shared, resp::Buffer& wire, command::Request request);

// Gives `done`, maybe at once, the client's reply to a KEYS or SCAN that one server answered.
void finish_listing(Shared& shared, const command::Request& request, resp::Value reply, Callback done);

}  // namespace respite::client
