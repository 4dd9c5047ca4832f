#include "adopt/census.h"

#include <algorithm>
#include <format>
#include <iterator>
#include <utility>
#include <vector>

#include "config/values.h"

namespace respite::adopt {
namespace {

constexpr size_t kMostSegments = 200;
constexpr size_t kLongestSegment = 80;
constexpr size_t kMostExamples = 5;

}  // namespace

void Census::count(std::string_view name) {
  ++total_;
  // A leading colon ends no segment: Django's keys start with ":1:".
  const size_t colon = name.find(':', 1);
  if (colon == std::string_view::npos) {
    ++without_segment_;
    examples_without_segment_.emplace(name.substr(0, kLongestSegment));
    if (examples_without_segment_.size() > kMostExamples) {
      examples_without_segment_.erase(std::prev(examples_without_segment_.end()));
    }
    return;
  }
  const std::string_view segment = name.substr(0, std::min(colon + 1, kLongestSegment));
  if (const auto found = segments_.find(segment); found != segments_.end()) {
    ++found->second;
  } else if (segments_.size() < kMostSegments) {
    segments_.emplace(segment, 1);
  } else {
    ++unlisted_;
  }
}

std::string Census::table() const {
  std::vector<std::pair<std::string, size_t>> rows(segments_.begin(), segments_.end());
  std::stable_sort(rows.begin(), rows.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });

  std::string text;
  const auto add_row = [&](size_t keys, std::string_view label) {
    if (keys > 0) text += std::format("{:10}  {}\n", keys, label);
  };
  for (const auto& [segment, keys] : rows) add_row(keys, config::quote(segment + '*'));
  add_row(unlisted_, "in further segments");
  std::string label = "without a segment, such as";
  for (const std::string& name : examples_without_segment_) label += ' ' + config::quote(name);
  add_row(without_segment_, label);
  return text;
}

}  // namespace respite::adopt
