#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "adopt/link.h"
#include "adopt/selection.h"

namespace respite::adopt {

// Walks the selected keys of every primary once, a page at a time. The arguments outlive it.
class Scanner {
 public:
  Scanner(Link& link, const Selection& selection) : link_(link), selection_(selection) {}

  // Also true once the link has an error.
  [[nodiscard]] bool done() const { return shard_ >= link_.shard_count() || !link_.error().empty(); }
  // The app's names for about a thousand keys at most, each once; perhaps none.
  std::vector<std::string> next_page();
  // How many stranded keys the pages so far have left out.
  [[nodiscard]] size_t stranded() const { return stranded_; }

 private:
  Link& link_;
  const Selection& selection_;
  size_t shard_ = 0;
  size_t stranded_ = 0;
  std::string cursor_ = "0";
};

}  // namespace respite::adopt
