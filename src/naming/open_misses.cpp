#include "naming/open_misses.h"

#include <utility>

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

std::optional<std::string> OpenMisses::answer(int db, std::string_view name, std::string_view real,
                                              Time now) {
  const std::string key = in_database(db, name);
  Misses* misses = by_name_.find(key);
  if (misses == nullptr) return std::nullopt;
  follow(*misses, real, now);
  auto former = now < misses->suspect_until ? std::optional(misses->former) : std::nullopt;
  if (misses->count <= 1) {
    by_name_.erase(key);
  } else {
    --misses->count;
  }
  return former;
}

void OpenMisses::follow(Misses& misses, std::string_view real, Time now) {
  if (now >= misses.open_until) misses = {};
  if (misses.real == real) return;
  misses.former = std::exchange(misses.real, real);
  misses.suspect_until = misses.open_until;
}

}  // namespace respite::naming
