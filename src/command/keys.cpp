#include "command/keys.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace respite::command {
namespace {

using Positions = std::vector<uint32_t>;
using resp::is_word;

void add_run(int64_t first, int64_t last, int64_t step, resp::Args args, Positions& keys) {
  last = std::min(last, std::ssize(args) - 1);
  for (int64_t at = first; at <= last; at += step) keys.push_back(static_cast<uint32_t>(at));
}

// Where the run begins, which is past the end if its keyword is absent.
int64_t beginning_of(const KeySpec& spec, resp::Args args) {
  if (spec.keyword.empty()) return spec.index;
  const int64_t size = std::ssize(args);
  const int64_t direction = spec.index < 0 ? -1 : 1;
  for (int64_t at = spec.index < 0 ? size + spec.index : std::max(spec.index, 1); at > 0 && at < size;
       at += direction) {
    if (is_word(args[at], spec.keyword)) return at + 1;
  }
  return size;
}

void add_keys_of(const KeySpec& spec, resp::Args args, Positions& keys) {
  const int64_t size = std::ssize(args);
  const int64_t begin = beginning_of(spec, args);
  if (spec.counted) {
    if (begin + spec.count_at >= size) return;
    const int64_t count = resp::to_integer(args[begin + spec.count_at]).value_or(-1);
    const int64_t first = begin + spec.first;
    add_run(first, count < 0 || count > size ? size : first + (count - 1) * spec.step, spec.step, args, keys);
  } else if (spec.last >= 0) {
    add_run(begin, begin + spec.last, spec.step, args, keys);
  } else {
    add_run(begin, begin + (size - begin) / std::max(spec.limit, 1) + spec.last, spec.step, args, keys);
  }
}

// The hand parsers skip each option's values, as Redis does, since a value may look like an option.

// Adds the position after each of SORT's options that `wanted` accepts.
void add_sort_values(resp::Args args, bool (*wanted)(std::string_view, std::string_view), Positions& values) {
  for (uint32_t at = 2; at + 1 < args.size(); ++at) {
    const std::string_view option = args[at];
    if (is_word(option, "limit")) {
      at += 2;
    } else if (is_word(option, "by") || is_word(option, "get") || is_word(option, "store")) {
      if (wanted(option, args[++at])) values.push_back(at);
    }
  }
}

void add_georadius_stores(const Spec& spec, resp::Args args, Positions& keys) {
  for (uint32_t at = spec.id == Id::kGeoRadius ? 6 : 5; at + 1 < args.size(); ++at) {
    if (is_word(args[at], "store") || is_word(args[at], "storedist")) keys.push_back(++at);
  }
}

struct StreamOptions {
  // The positions of BLOCK's value and of the first stream, or 0.
  size_t block = 0;
  size_t streams = 0;
};

StreamOptions read_stream_options(resp::Args args) {
  StreamOptions options;
  for (size_t at = 1; at + 1 < args.size() && options.streams == 0; ++at) {
    if (is_word(args[at], "group")) {
      at += 2;
    } else if (is_word(args[at], "block")) {
      options.block = ++at;
    } else if (is_word(args[at], "streams")) {
      options.streams = at + 1;
    }
  }
  return options;
}

void add_keys(const Spec& spec, resp::Args args, bool only_written, Positions& keys) {
  switch (spec.parser) {
    case Parser::kKeySpecs:
      for (const KeySpec& each : spec.key_specs) {
        if (each.written || !only_written) add_keys_of(each, args, keys);
      }
      if (spec.key_specs.size() > 1) {
        std::ranges::sort(keys);
        keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
      }
      break;
    case Parser::kSort:
      if (!only_written) add_run(1, 1, 1, args, keys);
      add_sort_values(
          args, [](std::string_view option, std::string_view) { return is_word(option, "store"); }, keys);
      break;
    case Parser::kGeoRadius:
      if (!only_written) add_run(1, 1, 1, args, keys);
      add_georadius_stores(spec, args, keys);
      break;
    case Parser::kStreams:
      if (const auto first = static_cast<int64_t>(read_stream_options(args).streams); first != 0) {
        add_run(first, first + (std::ssize(args) - first) / 2 - 1, 1, args, keys);
      }
      break;
  }
}

std::chrono::milliseconds read_timeout(std::string_view text, double milliseconds_per_unit) {
  constexpr double kAsGoodAsForEver = 1e12;
  double units = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), units);
  const double milliseconds = std::ceil(units * milliseconds_per_unit);
  const bool is_valid = error == std::errc() && end == text.data() + text.size() && milliseconds > 0 &&
                        milliseconds < kAsGoodAsForEver;
  return std::chrono::milliseconds(is_valid ? static_cast<int64_t>(milliseconds) : 0);
}

}  // namespace

void find_keys_by_specs(const Spec& spec, resp::Args args, std::vector<uint32_t>& keys) {
  add_keys(spec, args, false, keys);
}

void find_written_keys(const Spec& spec, resp::Args args, std::vector<uint32_t>& keys) {
  keys.clear();
  if (spec.writes) add_keys(spec, args, true, keys);
}

void find_sort_patterns(resp::Args args, std::vector<uint32_t>& patterns) {
  patterns.clear();
  const auto is_pattern = [](std::string_view option, std::string_view value) {
    return is_word(option, "by") || (is_word(option, "get") && !is_word(value, "#"));
  };
  add_sort_values(args, is_pattern, patterns);
}

std::optional<std::chrono::milliseconds> blocks(const Spec& spec, resp::Args args) {
  if (spec.handling != Handling::kBlocking) return std::nullopt;
  switch (spec.timeout) {
    case Timeout::kUnknown:
      break;
    case Timeout::kFirstInSeconds:
      return read_timeout(args[1], 1000);
    case Timeout::kLastInSeconds:
      return read_timeout(args.back(), 1000);
    case Timeout::kLastInMilliseconds:
      return read_timeout(args.back(), 1);
    case Timeout::kBlockOption:
      if (const size_t at = read_stream_options(args).block; at != 0) return read_timeout(args[at], 1);
      return std::nullopt;
  }
  return std::chrono::milliseconds(0);
}

}  // namespace respite::command
