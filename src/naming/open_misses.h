#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "coalesce/forgotten.h"
#include "naming/recent.h"

namespace respite::naming {

// Counts the unanswered misses of each name, and notices when the name comes to mean another key meanwhile.
// A fill does not say which miss it answers, so once that happens, all of them are suspect.
class OpenMisses {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // The miss counts until it is answered, or `lease` has passed.
  void add(int db, std::string_view name, std::string_view real, Time now, std::chrono::milliseconds lease);
  // Answers one miss. If the fill may have been computed for another key than `real`, returns that key,
  // or an empty name if there was no room to keep it.
  std::optional<std::string> answer(int db, std::string_view name, std::string_view real, Time now);

 private:
  struct Misses {
    std::string real;
    std::string former;
    uint32_t count = 0;
    Time open_until;
    Time suspect_until;
  };
  // The two real names take about twice that again.
  static constexpr size_t kMaxBytes = size_t{4} << 20;

  static void follow(Misses& misses, std::string_view real, Time now);
  Misses& insert(const std::string& name, Time now);
  Misses* find_or_recall(const std::string& name, std::string_view real, Time now);

  Recent<Misses> by_name_{kMaxBytes};
  // What `by_name_` had no room for: all names, and the names of those not suspect joined with their real
  // ones.
  coalesce::Forgotten forgotten_;
  coalesce::Forgotten forgotten_meanings_;
};

}  // namespace respite::naming
