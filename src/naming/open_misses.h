#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "naming/recent.h"

namespace respite::naming {

// Counts the unanswered misses of each name, and notices when the name comes to mean another key meanwhile.
// A fill does not say which miss it answers, so once that happens, all of them are suspect.
class OpenMisses {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // The miss counts until it is answered, or `lease` has passed.
  void add(int db, std::string_view name, std::string_view real, Time now, std::chrono::milliseconds lease);
  // Answers one miss. Returns whether the fill may have been computed for another key than `real`.
  bool answer(int db, std::string_view name, std::string_view real, Time now);

 private:
  struct Misses {
    size_t real_hash = 0;
    uint32_t count = 0;
    Time open_until;
    Time suspect_until;
  };
  static constexpr size_t kMaxBytes = size_t{8} << 20;

  static void follow(Misses& misses, std::string_view real, Time now);

  Recent<Misses> by_name_{kMaxBytes};
};

}  // namespace respite::naming
