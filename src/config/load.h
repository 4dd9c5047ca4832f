#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.h"

namespace respite::config {

// A value from a flag or a variable. It replaces the file's.
struct Override {
  std::string setting;  // "upstream.url"
  std::string origin;   // "--upstream" or "RESPITE_UPSTREAM", for errors
  std::vector<std::string> values;
};

// Where the settings come from.
struct Source {
  std::optional<std::string> file;
  std::vector<Override> overrides;
};

// `settings` is usable when there are no errors. Each error is one line: "file:line: setting: cause".
struct Loaded {
  Settings settings;
  std::vector<std::string> errors;
};

Loaded load(const Source& source);

// As `load`, with `yaml` as the contents of the file.
Loaded parse(std::string_view yaml, const Source& source = {});

}  // namespace respite::config
