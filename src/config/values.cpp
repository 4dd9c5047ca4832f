#include "config/values.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <format>
#include <span>

namespace respite::config {
namespace {

struct Unit {
  std::string_view name;
  int64_t size;
};

// Largest first.
constexpr auto kTimeUnits =
    std::to_array<Unit>({{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}});
constexpr auto kSizeUnits =
    std::to_array<Unit>({{"GiB", 1 << 30}, {"MiB", 1 << 20}, {"KiB", 1 << 10}, {"B", 1}});
constexpr auto kRateUnits = std::to_array<Unit>({{"/h", 3600}, {"/m", 60}, {"/s", 1}});
constexpr auto kShareUnits = std::to_array<Unit>({{"%", 100}});

// Small enough that sums of them, in nanoseconds, fit 64 bits.
constexpr double kLongestMilliseconds = 3650 * 86'400'000.0;
constexpr double kLargestSize = 1024.0 * (1 << 30);
constexpr size_t kLargestCount = 1'000'000'000;

struct Quantity {
  double number;
  int64_t unit;
};

// Removes a plain decimal number and its unit.
std::optional<Quantity> take_quantity(std::string_view& text, std::span<const Unit> units) {
  constexpr std::string_view kNumber = "0123456789.";
  const size_t digits = std::min(text.find_first_not_of(kNumber), text.size());
  const std::string_view numeral = text.substr(0, digits);
  double number = 0;
  const auto [end, error] = std::from_chars(numeral.data(), numeral.data() + numeral.size(), number);
  if (error != std::errc() || end != numeral.data() + numeral.size()) return std::nullopt;

  text.remove_prefix(digits);
  if (text.starts_with(' ')) text.remove_prefix(1);
  const auto unit = std::ranges::find(units, text.substr(0, text.find_first_of(kNumber)), &Unit::name);
  if (unit == units.end()) return std::nullopt;
  text.remove_prefix(unit->name.size());
  return Quantity{number, unit->size};
}

std::optional<Quantity> whole_quantity(std::string_view text, std::span<const Unit> units) {
  const auto quantity = take_quantity(text, units);
  return text.empty() ? quantity : std::nullopt;
}

std::string in_largest_unit(int64_t amount, std::span<const Unit> units) {
  const Unit& unit = *std::ranges::find_if(units, [&](const Unit& each) { return amount % each.size == 0; });
  return std::to_string(amount / unit.size).append(unit.name);
}

// Rounded, so that 7% does not come back as 7.000000000000001%.
std::string decimal(double number) {
  std::array<char, 400> text;
  const double rounded = std::round(number * 1e6) / 1e6;
  return {text.data(), std::to_chars(text.begin(), text.end(), rounded, std::chars_format::fixed).ptr};
}

}  // namespace

Problem parse_duration(std::string_view text, Duration& value) {
  if (text.starts_with('-')) return "cannot be negative";
  double total = 0;
  do {
    const auto part = take_quantity(text, kTimeUnits);
    if (!part) return "must be a number with a unit (ms, s, m, h or d), such as 500ms or 1h30m";
    total += part->number * static_cast<double>(part->unit);
  } while (!text.empty());
  if (total > kLongestMilliseconds) return "must be at most 3650d";
  if (total > 0 && total < 1) return "is shorter than 1ms, the smallest step";
  value = Duration(std::llround(total));
  return std::nullopt;
}

std::string format_duration(Duration value) {
  return value.count() == 0 ? "0s" : in_largest_unit(value.count(), kTimeUnits);
}

Problem parse_size(std::string_view text, size_t& value) {
  const auto size = whole_quantity(text, kSizeUnits);
  if (!size) return "must be a number with a unit (B, KiB, MiB or GiB), such as 128MiB";
  const double bytes = size->number * static_cast<double>(size->unit);
  if (bytes < 1024 || bytes > kLargestSize) return "must be from 1KiB to 1024GiB";
  value = static_cast<size_t>(bytes);
  return std::nullopt;
}

std::string format_size(size_t value) { return in_largest_unit(static_cast<int64_t>(value), kSizeUnits); }

std::optional<size_t> to_number(std::string_view text, size_t least, size_t most) {
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return least <= number && number <= most ? std::optional(number) : std::nullopt;
}

Problem parse_count(std::string_view text, size_t& value) {
  const auto count = to_number(text, 1, kLargestCount);
  if (!count) return "must be a whole number from 1 to " + std::to_string(kLargestCount);
  value = *count;
  return std::nullopt;
}

Problem parse_share(std::string_view text, double& value) {
  const auto share = whole_quantity(text, kShareUnits);
  if (!share || share->number >= 100) return "must be a percentage below 100%, such as 10%";
  value = share->number / 100;
  return std::nullopt;
}

std::string format_share(double value) { return decimal(value * 100) + "%"; }

Problem parse_rate(std::string_view text, double& value) {
  const auto rate = whole_quantity(text, kRateUnits);
  if (!rate) return "must be a number with a unit (/s, /m or /h), such as 50/s";
  const double per_second = rate->number / static_cast<double>(rate->unit);
  if (per_second < 1.0 / 3600 || per_second > kLargestCount) return "must be from 1/h to 1000000000/s";
  value = per_second;
  return std::nullopt;
}

std::string format_rate(double value) {
  const auto is_whole = [](double number) { return !decimal(number).contains('.'); };
  if (is_whole(value)) return decimal(value) + "/s";
  return is_whole(value * 60) ? decimal(value * 60) + "/m" : decimal(value * 3600) + "/h";
}

Problem parse_time_of_day(std::string_view text, std::chrono::minutes& value) {
  const std::vector<std::string> parts = split(text, ':');
  const auto hours = to_number(parts.front(), 0, 23);
  const auto minutes = to_number(parts.back(), 0, 59);
  if (parts.size() != 2 || parts[1].size() != 2 || !hours || !minutes)
    return "must be a time from 00:00 to 23:59";
  value = std::chrono::minutes(*hours * 60 + *minutes);
  return std::nullopt;
}

std::string format_time_of_day(std::chrono::minutes value) {
  return std::format("{:02}:{:02}", value.count() / 60, value.count() % 60);
}

}  // namespace respite::config
