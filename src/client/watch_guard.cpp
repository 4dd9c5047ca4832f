#include "client/watch_guard.h"

#include <algorithm>

#include "client/session.h"
#include "naming/resolver.h"

namespace respite::client {
namespace {

constexpr size_t kBytesPerMeaning = 128;

}  // namespace

void WatchGuard::note(const command::Request& watch) {
  for (const uint32_t position : watch.keys) {
    const std::string_view name = watch.args[position];
    const auto [meaning, is_new] = meanings_.emplace(name, real_name(name));
    if (is_new) bytes_ += name.size() + meaning->second.size() + kBytesPerMeaning;
  }
}

std::vector<std::string_view> WatchGuard::names() const {
  std::vector<std::string_view> names;
  names.reserve(meanings_.size());
  for (const auto& [name, real] : meanings_) names.emplace_back(name);
  return names;
}

bool WatchGuard::holds() const {
  return !has_failed_ && std::ranges::all_of(meanings_, [this](const auto& each) {
    return real_name(each.first) == each.second;
  });
}

void WatchGuard::clear() {
  meanings_.clear();
  bytes_ = 0;
  has_failed_ = false;
}

std::string WatchGuard::real_name(std::string_view name) const {
  const uint32_t position = 0;
  naming::Renamed renamed;
  const command::Request request{.args = {&name, 1}, .keys = {&position, 1}};
  return std::string(
      session_.shared.engine.resolver().rename(request, session_.shared.loop.wall(), renamed).args[0]);
}

}  // namespace respite::client
