#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <string_view>
#include <vector>

namespace respite::config {

// A YAML value that knows where it came from. A map keeps its entries in order, duplicates included.
struct Node {
  enum class Kind : uint8_t { kEmpty, kScalar, kList, kMap };

  Kind kind = Kind::kEmpty;
  std::string name;    // its key, in a map
  std::string origin;  // "file:line", a flag or a variable
  std::string text;
  std::vector<Node> children;
};

// The error is "file:line: cause".
std::expected<Node, std::string> parse_yaml(std::string_view yaml, const std::string& file);

}  // namespace respite::config
