#pragma once

#include <string>
#include <vector>

#include "config/settings.h"

namespace respite::cli {

// `respite check`, given valid settings: prints them, and their worst-case cost, as YAML.
int check(const config::Settings& settings);

// What is wrong with the password and TLS files that the settings name.
std::vector<std::string> file_problems(const config::Settings& settings);

}  // namespace respite::cli
