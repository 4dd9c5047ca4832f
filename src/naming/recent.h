#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <list>
#include <string>
#include <string_view>
#include <utility>

namespace respite::naming {

// A table by name with a bound on its bytes. Adding to a full one drops what was used longest ago.
template <typename Value>
class Recent {
 public:
  explicit Recent(size_t max_bytes) : max_bytes_(max_bytes) {}

  // Null if it is not there. The result is valid until the next `add` or `erase`.
  Value* find(std::string_view name) {
    const auto found = index_.find(name);
    if (found == index_.end()) return nullptr;
    items_.splice(items_.end(), items_, found->second);
    return &found->second->second;
  }

  Value& add(std::string_view name) {
    return add(name, [](std::string_view /*name*/, const Value& /*value*/) {});
  }

  template <typename OnDrop>
  Value& add(std::string_view name, OnDrop on_drop) {
    if (Value* value = find(name)) return *value;
    while (!items_.empty() && bytes_ + cost(name) > max_bytes_) {
      on_drop(items_.front().first, items_.front().second);
      erase(items_.front().first);
    }
    const auto item = items_.emplace(items_.end(), name, Value{});
    index_.emplace(item->first, item);
    bytes_ += cost(name);
    return item->second;
  }

  void erase(std::string_view name) {
    const auto found = index_.find(name);
    if (found == index_.end()) return;
    const auto item = found->second;
    bytes_ -= cost(name);
    index_.erase(found);
    items_.erase(item);
  }

  static size_t cost(std::string_view name) { return name.size() + sizeof(Value) + kBookkeepingBytes; }

 private:
  using Items = std::list<std::pair<const std::string, Value>>;
  static constexpr size_t kBookkeepingBytes = 128;

  size_t max_bytes_;
  size_t bytes_ = 0;
  Items items_;
  boost::unordered_flat_map<std::string_view, typename Items::iterator, std::hash<std::string_view>> index_;
};

}  // namespace respite::naming
