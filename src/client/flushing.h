#pragma once

#include "client/link.h"
#include "client/services.h"

namespace respite::client {

// FLUSHDB and FLUSHALL: unlinks this environment's keys, a page at a time.
void run_flush(Shared& shared, const command::Request& request, Callback done);

}  // namespace respite::client
