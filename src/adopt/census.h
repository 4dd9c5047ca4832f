#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace respite::adopt {

// Counts keys by their first segment, so that a person can see whose keys a pattern would take.
class Census {
 public:
  void count(std::string_view name);

  [[nodiscard]] size_t total() const { return total_; }
  // One line a segment, the largest first, and safe to print whatever bytes the keys have.
  [[nodiscard]] std::string table() const;

 private:
  std::map<std::string, size_t, std::less<>> segments_;
  size_t without_segment_ = 0;
  std::set<std::string> examples_without_segment_;
  size_t unlisted_ = 0;
  size_t total_ = 0;
};

}  // namespace respite::adopt
