#pragma once

#include <memory>

#include "config/settings.h"
#include "metrics/registry.h"
#include "net/loop.h"
#include "upstream/router.h"

namespace respite::upstream {

// Starts connecting in the loop's next turn, so add observers first. The arguments outlive the router, which
// keeps the upstream's gauges and latency in `registry`.
std::unique_ptr<Router> make_router(net::Loop& loop, const config::Settings& settings,
                                    metrics::Registry& registry);

}  // namespace respite::upstream
