#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/settings.h"

namespace respite::config {

// The settings as YAML, defaults included, with the URL's password masked.
std::string describe(const Settings& settings);

// The same on sidecars that behave the same: it leaves out the addresses they listen on, their log level and
// passwords.
uint32_t fingerprint(const Settings& settings);

// The top-level settings whose values differ.
std::vector<std::string> differences(const Settings& before, const Settings& after);

}  // namespace respite::config
