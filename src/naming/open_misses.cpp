#include "naming/open_misses.h"

#include <functional>
#include <string>

namespace respite::naming {
namespace {

std::string in_database(int db, std::string_view name) { return std::to_string(db).append(":").append(name); }

}  // namespace

void OpenMisses::add(int db, std::string_view name, std::string_view real, Time now,
                     std::chrono::milliseconds lease) {
  Misses& misses = by_name_.add(in_database(db, name));
  follow(misses, real, now);
  ++misses.count;
  misses.open_until = now + lease;
}

bool OpenMisses::answer(int db, std::string_view name, std::string_view real, Time now) {
  const std::string key = in_database(db, name);
  Misses* misses = by_name_.find(key);
  if (misses == nullptr) return false;
  follow(*misses, real, now);
  const bool suspect = now < misses->suspect_until;
  if (misses->count <= 1) {
    by_name_.erase(key);
  } else {
    --misses->count;
  }
  return suspect;
}

void OpenMisses::follow(Misses& misses, std::string_view real, Time now) {
  if (now >= misses.open_until) misses = {};
  const size_t real_hash = std::hash<std::string_view>{}(real);
  if (misses.real_hash != real_hash) misses.suspect_until = misses.open_until;
  misses.real_hash = real_hash;
}

}  // namespace respite::naming
