#pragma once

#include <string>

#include "command/id.h"
#include "net/address.h"
#include "resp/words.h"

namespace respite::client {

// The reply of a cluster whose one node, at `self`, has every slot: to CLUSTER INFO, MYID, NODES, SHARDS and
// SLOTS, and to READONLY, READWRITE and ASKING.
std::string cluster_view(command::Id id, const net::Address& self, resp::Protocol protocol);

}  // namespace respite::client
