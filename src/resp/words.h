#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace respite::resp {

enum class Protocol : uint8_t { kResp2 = 2, kResp3 = 3 };

// A command: its name, then its arguments. The bytes belong to someone else.
using Args = std::span<const std::string_view>;

// A command that outlives the bytes it was read from. Moving it keeps `args()` valid.
class OwnedArgs {
 public:
  OwnedArgs() = default;
  explicit OwnedArgs(Args args);
  OwnedArgs(const OwnedArgs& other) : OwnedArgs(other.args()) {}
  OwnedArgs(OwnedArgs&&) noexcept = default;
  OwnedArgs& operator=(OwnedArgs other) noexcept {
    bytes_.swap(other.bytes_);
    words_.swap(other.words_);
    return *this;
  }
  ~OwnedArgs() = default;

  [[nodiscard]] Args args() const { return words_; }
  [[nodiscard]] size_t footprint() const { return bytes_.size() + words_.size() * sizeof(std::string_view); }

 private:
  std::vector<char> bytes_;
  std::vector<std::string_view> words_;
};

constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }
std::string to_lower(std::string_view text);

// Compares as Redis compares an option: in any case, and only up to a NUL. `lowercase` is the option.
constexpr bool is_word(std::string_view argument, std::string_view lowercase) {
  if (argument.size() < lowercase.size()) return false;
  for (size_t i = 0; i < lowercase.size(); ++i) {
    if (to_lower(argument[i]) != lowercase[i]) return false;
  }
  return argument.size() == lowercase.size() || argument[lowercase.size()] == '\0';
}

// Reads a number as strictly as Redis does: no "+1", "01", "-0" or spaces.
std::optional<int64_t> to_integer(std::string_view text);

}  // namespace respite::resp
