#include "adopt/selection.h"

#include "prefix/prefix.h"
#include "upstream/route.h"

namespace respite::adopt {

std::optional<std::string_view> Selection::refusal() const {
  if (glob_.empty()) return "the pattern is empty";
  if (direction_ == Direction::kIn && glob_.find_first_of("*?[") == 0) {
    return "a pattern that starts with a wildcard would take other environments' keys; "
           "name the keys' first segment, as in 'session:*'";
  }
  if (glob_.starts_with(prefix_)) return "the pattern names keys as the app does, without the environment";
  return std::nullopt;
}

// An environment's name has nothing that a glob would need escaped.
std::string Selection::scan_glob() const { return source(glob_); }

std::optional<std::string_view> Selection::name_of(std::string_view stored) const {
  const std::string_view name = direction_ == Direction::kIn ? stored : stored.substr(prefix_.size());
  // Unprefixed, the first kind would look like a key of this environment, and be moved again and again.
  if (name.starts_with(prefix_) || name.starts_with(prefix::kOwnKeys)) return std::nullopt;
  return name;
}

bool Selection::is_stranded(std::string_view stored) const {
  return direction_ == Direction::kOut && stored.substr(prefix_.size()).starts_with(prefix_);
}

std::string Selection::source(std::string_view name) const {
  return std::string(direction_ == Direction::kOut ? prefix_ : "").append(name);
}

std::string Selection::target(std::string_view name) const {
  return std::string(direction_ == Direction::kIn ? prefix_ : "").append(name);
}

std::string Selection::receipt(std::string_view target) const {
  return std::string(prefix_)
      .append(prefix::kOwnKeys)
      .append(":adopt:{")
      .append(upstream::slot_tag({.bare = target}))
      .append("}:")
      .append(target);
}

}  // namespace respite::adopt
