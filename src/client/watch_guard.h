#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "command/spec.h"

namespace respite::client {

class Session;

// Notices the two ways in which a WATCH breaks that Redis cannot see: Respite fails it, or a watched name
// comes to mean another key, through a new day, an invalidation or a reload.
class WatchGuard {
 public:
  explicit WatchGuard(Session& session) : session_(session) {}

  // Call these for each WATCH, the first when `Dispatcher::ready`.
  void note(const command::Request& watch);
  void note_reply(std::string_view frame) { has_failed_ |= frame.starts_with("-ERR respite:"); }

  // Once the dispatcher is `ready` for these names, `holds` says whether EXEC may run.
  [[nodiscard]] std::vector<std::string_view> names() const;
  [[nodiscard]] bool holds() const;
  void clear();

  [[nodiscard]] size_t buffered() const { return bytes_; }

 private:
  [[nodiscard]] std::string real_name(std::string_view name) const;

  Session& session_;
  // What each name meant when it was first watched.
  std::map<std::string, std::string> meanings_;
  size_t bytes_ = 0;
  bool has_failed_ = false;
};

}  // namespace respite::client
