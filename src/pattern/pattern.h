#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// A glob is Redis's: `*`, `?`, `[a-z]`, `[^a]` and `\` to escape. A pattern is a glob in which `{name}`
// captures one segment of a key: one or more bytes, none of them a colon. Both match bytes, not characters.
namespace respite::pattern {

// Whether KEYS would list `text` for this glob. Braces are plain text here. Allocates nothing.
bool glob_matches(std::string_view glob, std::string_view text);

// The glob, or pattern, that matches `text` alone.
std::string escape(std::string_view text);

// The names in `pattern`, in order, as views into it.
std::vector<std::string_view> capture_names(std::string_view pattern);

// Whether `pattern` has a `*`, a `?` or a class.
bool has_wildcards(std::string_view pattern);

// What `{name}` matched, as a view into `key`. Nothing when the key does not match or there is no such name.
// Where a key can be split in several ways, earlier wildcards take as much as they can.
std::optional<std::string_view> capture(std::string_view pattern, std::string_view key,
                                        std::string_view name);

// `text` with each `{name}` replaced by what `pattern` captured from `key`, which must match it.
// `text` has no wildcards.
std::string expand(std::string_view text, std::string_view pattern, std::string_view key);

}  // namespace respite::pattern
