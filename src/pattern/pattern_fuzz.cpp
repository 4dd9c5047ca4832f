// The input's first line is a key and the others are patterns. The automaton must agree with the plain
// matchers, and an escaped key must match itself alone.
#include <algorithm>

#include "pattern/pattern.h"
#include "pattern/set.h"
#include "resp/fuzzing.h"

namespace respite::fuzzing {
namespace {

bool matches(const std::string& pattern, std::string_view key) {
  const bool found = pattern::Set({pattern}).first_match(key) == 0;
  if (!pattern.contains('{')) require(found == pattern::glob_matches(pattern, key));
  for (const std::string_view name : pattern::capture_names(pattern)) {
    const auto captured = pattern::capture(pattern, key, name);
    require(captured.has_value() == found);
    require(!found || (!captured->empty() && !captured->contains(':')));
  }
  return found;
}

}  // namespace

void check(std::string_view input) {
  const std::string key(input.substr(0, input.find('\n')));
  std::vector<std::string> patterns;
  for (input.remove_prefix(key.size()); !input.empty(); input.remove_prefix(patterns.back().size())) {
    input.remove_prefix(1);
    // Each pattern costs an automaton, so the third takes all the rest.
    patterns.emplace_back(input.substr(0, patterns.size() < 2 ? input.find('\n') : input.size()));
  }

  const auto first =
      std::ranges::find_if(patterns, [&](const std::string& each) { return matches(each, key); });
  const size_t expected = first == patterns.end() ? pattern::Set::kNoMatch : first - patterns.begin();
  require(pattern::Set(patterns).first_match(key) == expected);
  require(matches(pattern::escape(key), key) && !matches(pattern::escape(key), key + 'x'));
}

}  // namespace respite::fuzzing
