#pragma once

#include <string>
#include <string_view>

namespace respite::prefix {

// Splits Lua 5.1 source into words, strings and single marks, without comments. It accepts any bytes.
class LuaTokens {
 public:
  explicit LuaTokens(std::string_view source) : rest_(source) {}

  // A view into the source, with a string's quotes. Empty at the end.
  std::string_view next();

 private:
  std::string_view take(size_t size);

  std::string_view rest_;
};

// `source` without comments and needless spaces. It must have no string that spans lines.
std::string on_one_line(std::string_view source);

}  // namespace respite::prefix
