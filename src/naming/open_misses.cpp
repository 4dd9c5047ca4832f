#include "naming/open_misses.h"

#include <utility>

namespace respite::naming {
namespace {

std::string in_database(int db, std::string_view name) { return std::to_string(db).append(":").append(name); }

}  // namespace

void OpenMisses::add(int db, std::string_view name, std::string_view real, Time now,
                     std::chrono::milliseconds lease) {
  const std::string key = in_database(db, name);
  Misses* known = find_or_recall(key, real, now);
  Misses& misses = known != nullptr ? *known : insert(key, now);
  follow(misses, real, now);
  ++misses.count;
  misses.open_until = now + lease;
}

std::optional<std::string> OpenMisses::answer(int db, std::string_view name, std::string_view real,
                                              Time now) {
  const std::string key = in_database(db, name);
  Misses* misses = find_or_recall(key, real, now);
  if (misses == nullptr)
    return forgotten_.may_have_lost(key, now) ? std::optional(std::string()) : std::nullopt;
  follow(*misses, real, now);
  auto former = now < misses->suspect_until ? std::optional(misses->former) : std::nullopt;
  if (misses->count <= 1) {
    by_name_.erase(key);
  } else {
    --misses->count;
  }
  return former;
}

OpenMisses::Misses& OpenMisses::insert(const std::string& name, Time now) {
  return by_name_.add(name, [&](const std::string& dropped, const Misses& misses) {
    if (now >= misses.open_until) return;
    forgotten_.add(dropped, {misses.count, misses.open_until});
    if (now >= misses.suspect_until)
      forgotten_meanings_.add(dropped + misses.real, {misses.count, misses.open_until});
  });
}

OpenMisses::Misses* OpenMisses::find_or_recall(const std::string& name, std::string_view real, Time now) {
  if (Misses* misses = by_name_.find(name)) return misses;
  const auto open = forgotten_.take(name, now);
  if (!open) return nullptr;
  const bool means_the_same = forgotten_meanings_.take(std::string(name).append(real), now).has_value();
  Misses& misses = insert(name, now);
  misses = {.real = std::string(means_the_same ? real : ""), .count = open->count, .open_until = open->until};
  return &misses;
}

void OpenMisses::follow(Misses& misses, std::string_view real, Time now) {
  if (now >= misses.open_until) misses = {};
  if (misses.real == real) return;
  misses.former = std::exchange(misses.real, real);
  misses.suspect_until = misses.open_until;
}

}  // namespace respite::naming
