#pragma once

#include <string>

#include "metrics/registry.h"

namespace respite::metrics {

inline constexpr const char* kContentType = "text/plain; version=0.0.4; charset=utf-8";

// The registry and the process's own figures, in Prometheus's text format.
std::string expose(const Registry& registry);

}  // namespace respite::metrics
