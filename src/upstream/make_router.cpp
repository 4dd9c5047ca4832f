#include "upstream/make_router.h"

#include "upstream/cluster_router.h"
#include "upstream/single_router.h"

namespace respite::upstream {

std::unique_ptr<Router> make_router(net::Loop& loop, const config::Settings& settings,
                                    metrics::Registry& registry) {
  if (settings.upstream.topology == config::Topology::kCluster) {
    return std::make_unique<ClusterRouter>(loop, settings, registry);
  }
  return std::make_unique<SingleRouter>(loop, settings, registry);
}

}  // namespace respite::upstream
