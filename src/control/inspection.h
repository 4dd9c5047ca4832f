#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "control/services.h"

namespace respite::control {

// What Redis holds under a name.
struct Finding {
  static constexpr int64_t kMissing = -2;
  static constexpr int64_t kNoExpiry = -1;

  std::string error;  // A frame. When it is set, nothing else is.
  int64_t ttl_ms = kMissing;
  bool is_expected = false;
  std::optional<size_t> size;  // Of a string that was compared with an expected value.
};

// Looks at one key as it is in Redis: no hold, no false miss, no local copy, and no hit or miss is counted.
// `done` runs once, in a later turn, and may destroy the inspection. Until then it and `expected` must live.
class Inspection {
 public:
  Inspection(Services& services, int db, std::string name, std::optional<std::string_view> expected,
             std::function<void(const Finding&)> done);
  Inspection(const Inspection&) = delete;
  Inspection& operator=(const Inspection&) = delete;

 private:
  void start();
  void finish();

  Services& services_;
  int db_;
  std::string name_;
  std::optional<std::string_view> expected_;
  std::function<void(const Finding&)> done_;
  std::shared_ptr<std::function<void()>> resume_;
  Finding finding_;
};

}  // namespace respite::control
