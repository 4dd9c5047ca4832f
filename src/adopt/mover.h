#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "adopt/link.h"
#include "adopt/selection.h"

namespace respite::adopt {

// Moves keys with their expiry, and never over another key. The arguments outlive it.
//
// RENAMENX does that, except between Cluster slots. There the key is copied, and the original deleted only if
// it has not changed since. A receipt, written together with the copy, lets a later run tell the copy from a
// key that is in the way, so a run may die at any point.
class Mover {
 public:
  Mover(Link& link, const Selection& selection) : link_(link), selection_(selection) {}

  // Returns when each key has moved, or has been left where it was.
  void move(std::span<const std::string> names);

  [[nodiscard]] size_t moved() const { return moved_; }
  // The keys whose new name was taken, and the app's names for the first few.
  [[nodiscard]] size_t blocked() const { return blocked_; }
  [[nodiscard]] const std::vector<std::string>& blocked_examples() const { return blocked_examples_; }

 private:
  struct Move {
    std::string_view name;
    std::string source;
    std::string target;
    std::string receipt;
    std::string digest;  // of the source, as it was copied
    bool is_large = false;
  };

  void rename(Move& move);
  void read_source(Move& move);
  void write_target(Move& move, std::string_view dump, std::string_view expiry);
  void delete_source(Move& move);
  void count_blocked(const Move& move);

  Link& link_;
  const Selection& selection_;
  size_t moved_ = 0;
  size_t blocked_ = 0;
  std::vector<std::string> blocked_examples_;
};

}  // namespace respite::adopt
