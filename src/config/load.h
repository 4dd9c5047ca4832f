#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/files.h"
#include "config/settings.h"

namespace respite::config {

// A value from a flag or a variable. It replaces the file's, except that `caches` adds patterns to it.
struct Override {
  std::string setting;  // "upstream.url"
  std::string origin;   // "--upstream" or "RESPITE_UPSTREAM", for errors
  std::vector<std::string> values;
};

// Where the settings come from.
struct Source {
  std::optional<std::string> file;
  std::vector<Override> overrides;
  // For a command that only talks to a running proxy, and so needs no environment and listens nowhere.
  bool is_for_client = false;
};

// `settings` is usable when there are no errors. Each error is one line: "file:line: setting: cause".
struct Loaded {
  Settings settings;
  std::vector<std::string> errors;
};

Loaded load(const Source& source);

// The two halves of `load`, for a caller that first wants to see whether the file has changed.
FileText read_source(const Source& source);
Loaded load(const Source& source, const FileText& file);

// As `load`, with `yaml` as the contents of the file.
Loaded parse(std::string_view yaml, const Source& source = {});

}  // namespace respite::config
