#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace respite::adopt {

enum class Direction : uint8_t { kIn, kOut };

// Which stored keys move, and where to. The glob always describes names as the app knows them.
class Selection {
 public:
  // `prefix` is the environment's, such as "prod:".
  Selection(std::string_view prefix, std::string_view glob, Direction direction)
      : prefix_(prefix), glob_(glob), direction_(direction) {}

  // Why this selection must not be used, if so.
  [[nodiscard]] std::optional<std::string_view> refusal() const;

  // For SCAN. It also finds keys that `name_of` rejects.
  [[nodiscard]] std::string scan_glob() const;
  // The app's name for a key that SCAN found, or nothing if the key is to stay.
  [[nodiscard]] std::optional<std::string_view> name_of(std::string_view stored) const;
  // Whether it is an app's key that cannot come out, since its bare name would still be in the environment.
  [[nodiscard]] bool is_stranded(std::string_view stored) const;
  [[nodiscard]] std::string source(std::string_view name) const;
  [[nodiscard]] std::string target(std::string_view name) const;
  // One of Respite's own keys, in the target's Cluster slot.
  [[nodiscard]] std::string receipt(std::string_view target) const;

 private:
  std::string prefix_;
  std::string glob_;
  Direction direction_;
};

}  // namespace respite::adopt
