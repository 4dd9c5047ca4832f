#pragma once

#include <boost/container/small_vector.hpp>
#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "resp/words.h"

// clang-format off
namespace respite::command { struct Request; }
namespace respite::config { struct Cache; class Policies; }
namespace respite::net { class Loop; }
namespace respite::pattern { class Set; }
namespace respite::upstream { class Router; }
// clang-format on

namespace respite::naming {

class Versions;
class OpenMisses;

// Runs when something that was waited for has come. Dropping the function cancels the wait.
using Resume = std::weak_ptr<std::function<void()>>;

// Holds the words of a command that has real names in place of its keys.
struct Renamed {
  boost::container::small_vector<std::string_view, 8> words;
  boost::container::small_vector<std::string, 1> names;
  // When this is not empty, the command must not run, and this frame is its reply.
  std::string error;
};

// Turns the name that a client sends into the key's real name: `today` becomes a date, and a key in a
// namespace gains that namespace's version. All names here are bare, without the environment's prefix.
//
// For a command with a key whose cache has `daily` or `namespace`: `ready`, then `rename`. Everything after
// that sees real names only, and finds their caches with `cache_of`.
class Resolver {
 public:
  Resolver(net::Loop& loop, upstream::Router& router, std::string prefix,
           std::shared_ptr<const config::Policies> policies);
  ~Resolver();

  void reload(std::shared_ptr<const config::Policies> policies);

  // False while a version is being fetched: ask again after `resume`, which never runs from inside this call.
  [[nodiscard]] bool ready(const command::Request& request, const Resume& resume);
  // The commands of one transaction share one `wall`, so that they agree on which day it is.
  // The result points into `request` and into `renamed`, which starts empty.
  [[nodiscard]] command::Request rename(const command::Request& request,
                                        std::chrono::system_clock::time_point wall, Renamed& renamed);

  // Whether `rename` would change this name.
  [[nodiscard]] bool is_alias(std::string_view name) const;
  // The name with its date filled in, and no version.
  [[nodiscard]] std::string dated(std::string_view name, std::chrono::system_clock::time_point wall) const;
  // A real name without its version, which is the name that `caches` patterns match and that clients see.
  [[nodiscard]] std::string_view unversioned(std::string_view real) const;
  [[nodiscard]] const config::Cache* cache_of(std::string_view real) const;

  // A name may change its meaning between a miss and its fill. Report each miss that a client gets on a name
  // that `rename` changed, and ask about each fill of such a name, once.
  void missed(int db, std::string_view name, std::string_view real);
  struct LateFill {
    // The real name that it was computed for, or empty if that was lost.
    std::string former;
    // After an invalidation the fill becomes a delete. A new day's key may have been seeded, and must stay.
    bool deletes = false;
  };
  [[nodiscard]] std::optional<LateFill> judge_fill(int db, std::string_view name, std::string_view real);

  // For KEYS, SCAN and RANDOMKEY. A version is a suffix, so while `has_namespaces`, send the client's pattern
  // with "*" appended and match the presented names against the original.
  [[nodiscard]] bool has_namespaces() const { return !by_lifetime_.empty(); }
  // Gives `done`, maybe at once, the names to show for those keys that their names still lead to, or an error
  // frame.
  using Presented = std::function<void(const std::vector<std::string>& names, std::string_view error)>;
  void present(std::vector<std::string> real_names, Presented done);

  // These take a real name, or one without its version.
  // Calls `done`, maybe at once, when it has tried to learn the versions of these keys.
  void when_versions_known(const std::vector<std::string>& names, std::function<void()> done);
  // The real name that the key has now, unless its namespace's version is not known.
  [[nodiscard]] std::optional<std::string> current(std::string_view name);

  // Drops every key of a namespace, on all sidecars. `done` gets OK or an error frame, maybe at once.
  void invalidate(std::string_view name_space, std::function<void(std::string_view frame)> done);
  // Call when this sidecar has flushed keys, before its client is told.
  void flushed();

 private:
  struct Dated {
    std::string_view name;
    const config::Cache* cache;
  };
  using Namespaces = boost::container::small_vector<std::string, 1>;

  // A name that had a date to fill in is kept in `storage`.
  Dated fill_in_date(std::string_view name, std::chrono::system_clock::time_point wall,
                     std::string& storage) const;
  // Null unless the name ends in a version.
  [[nodiscard]] const config::Cache* versioned_cache_of(std::string_view real) const;
  void add_namespace_of(std::string_view name, Namespaces& namespaces) const;
  [[nodiscard]] bool have_versions(Namespaces& namespaces, const Resume& resume);
  // Calls `attempt` now, and again each time that its `resume` runs, until it returns true.
  void keep_trying(std::function<bool(const Resume& resume)> attempt);

  net::Loop& loop_;
  std::shared_ptr<const config::Policies> policies_;
  // The caches that have a namespace, the longest-lived first, and the forms of their namespaces.
  std::vector<const config::Cache*> by_lifetime_;
  std::unique_ptr<pattern::Set> namespace_forms_;
  std::unique_ptr<Versions> versions_;
  std::unique_ptr<OpenMisses> misses_;
  std::list<std::shared_ptr<std::function<void()>>> waiting_;
};

}  // namespace respite::naming
