#include "cache/access.h"

namespace respite::cache {

void count_failure(metrics::Registry& registry, upstream::Failure failure) {
  if (failure == upstream::Failure::kNotSent) registry.count_error(metrics::Cause::kNotSent);
  if (failure == upstream::Failure::kMayHaveRun) registry.count_error(metrics::Cause::kMayHaveRun);
}

}  // namespace respite::cache
