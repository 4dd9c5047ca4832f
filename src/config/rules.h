#pragma once

#include "config/report.h"
#include "config/settings.h"

// The rules that span several settings: what is required, what contradicts what, and who may connect.
namespace respite::config {

void check_consistency(const Settings& settings, Report& report);

// What only the proxy itself needs.
void check_fit_to_serve(const Settings& settings, Report& report);

}  // namespace respite::config
