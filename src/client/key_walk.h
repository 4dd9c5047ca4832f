#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "resp/reply.h"
#include "upstream/router.h"

namespace respite::client {

// A SCAN of one database on every primary, a page at a time, so that it never blocks Redis for long.
struct KeyWalk {
  // Goes on to the next page or, given a frame, ends the walk with it.
  using Next = std::function<void(std::string_view result)>;

  int db = 0;
  std::string pattern;
  // Gets an array of stored keys, which may be empty, and calls `Next` when it is done with them.
  std::function<void(resp::Value keys, const Next& next)> on_page;
  // Gets Redis's error or what was given to `Next`, or nothing after the last page.
  Next on_end;
  size_t shard = 0;
  std::string cursor = "0";
};

void walk_keys(upstream::Router& router, KeyWalk walk);

}  // namespace respite::client
