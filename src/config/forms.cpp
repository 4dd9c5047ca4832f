#include "config/forms.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <array>
#include <set>

#include "command/table.h"
#include "config/addresses.h"
#include "config/days.h"
#include "pattern/pattern.h"

namespace respite::config::forms {
namespace {

constexpr size_t kLongestPattern = 1024;

std::string upper_case(std::string_view text) {
  std::string upper(text);
  for (char& byte : upper) byte = static_cast<char>(std::toupper(static_cast<unsigned char>(byte)));
  return upper;
}

// Text that is kept as it is, once `Check` has no problem with it.
template <Problem (*Check)(std::string_view)>
constexpr Form<std::string> checked_text(bool may_be_empty = false) {
  return {[](std::string_view text, std::string& value) {
            Problem problem = Check(text);
            if (!problem) value = text;
            return problem;
          },
          [](const std::string& value) { return quote(value); }, may_be_empty};
}

// One of `Names`, which are in the order of T's values.
template <typename T, const auto& Names>
constexpr Form<T> choice() {
  return {[](std::string_view text, T& value) -> Problem {
            std::string choices;
            for (size_t index = 0; index < Names.size(); ++index) {
              if (upper_case(text) == upper_case(Names[index])) {
                value = static_cast<T>(index);
                return std::nullopt;
              }
              choices += index == 0 ? "" : index + 1 == Names.size() ? " or " : ", ";
              choices += Names[index];
            }
            return "must be " + choices;
          },
          [](const T& value) -> std::string { return Names[static_cast<size_t>(value)]; }};
}

constexpr std::array kSwitchNames = {"false", "true"};
constexpr std::array kClientAuthNames = {"auto", "none"};
constexpr std::array kLogLevelNames = {"debug", "info", "warn", "error"};
constexpr std::array kLogFormatNames = {"text", "json"};
constexpr std::array kOnOutageNames = {"error", "miss", "stale"};

Problem check_nothing(std::string_view) { return std::nullopt; }

Problem check_label(std::string_view text) {
  if (!is_utf8(text)) return "must be UTF-8 text, since it becomes a metric's label";
  return std::nullopt;
}

bool is_plain_word(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte == '.' || byte == '-';
  });
}

Problem check_environment(std::string_view text) {
  if (!is_plain_word(text)) return "may hold only the letters A-Z and a-z, digits, _ . and -";
  return std::nullopt;
}

Problem check_pattern(std::string_view text) {
  if (text.size() > kLongestPattern) return "is longer than " + std::to_string(kLongestPattern) + " bytes";
  std::set<std::string_view> seen;
  for (const std::string_view name : pattern::capture_names(text)) {
    if (!seen.insert(name).second) return "has {" + std::string(name) + "} twice";
  }
  return std::nullopt;
}

Problem check_namespace(std::string_view text) {
  if (pattern::has_wildcards(text)) return "is a name such as \"venue:{id}\", so it cannot have * ? or [";
  return std::nullopt;
}

// CONFIG|SET is how Redis itself names a subcommand.
Problem parse_command(std::string_view text, std::string& value) {
  value = upper_case(text);
  std::ranges::replace(value, '|', ' ');
  const std::vector<std::string> words = split(value, ' ');
  if (words.size() > 2 || !std::ranges::all_of(words, is_plain_word)) {
    return "must be a command, or a command and its subcommand, such as \"CONFIG SET\"";
  }
  if (!command::can_be_allowed(value))
    return value + " cannot work on a connection that clients share; send it straight to Redis";
  return std::nullopt;
}

// cctz would also take a path or "localtime", which can differ from pod to pod.
Problem check_zone(std::string_view text) {
  const bool is_name = !text.starts_with('/') && text.find_first_of(".:") == std::string_view::npos;
  cctz::time_zone zone;
  if (is_name && text != "localtime" && cctz::load_time_zone(std::string(text), &zone)) return std::nullopt;
  return quote(text) + " is not a time zone in this machine's tzdata; names look like Asia/Kolkata or UTC";
}

Problem check_date_format(std::string_view text) {
  const std::string format(text);
  const cctz::time_zone utc = cctz::utc_time_zone();
  using Day = cctz::civil_day;
  for (const Day day : {Day(2031, 1, 11), Day(2031, 11, 1), Day(2032, 2, 29), Day(2029, 12, 31)}) {
    const std::string date = format_day(day, format);
    if (date != cctz::format(format, cctz::convert(cctz::civil_second(day + 1) - 1, utc), utc)) {
      return "must not depend on the time of day";
    }
    if (parse_day(date, format) != day) {
      return "must give the year, the month and the day, such as \"%Y%m%d\" or \"%Y-%m-%d\"";
    }
    if (date.contains(':')) return "cannot have a colon, since {date} is one segment of a key";
  }
  return std::nullopt;
}

Problem check_json_pointer(std::string_view text) {
  if (!text.starts_with('/')) return "must be a JSON pointer, which starts with a slash, such as /updated_at";
  for (size_t at = text.find('~'); at != std::string_view::npos; at = text.find('~', at + 1)) {
    const std::string_view escape = text.substr(at, 2);
    if (escape != "~0" && escape != "~1")
      return "must be a JSON pointer, in which ~ is written ~0 and / is ~1";
  }
  return std::nullopt;
}

Problem parse_positive_duration(std::string_view text, Duration& value) {
  if (Problem problem = parse_duration(text, value)) return problem;
  if (value.count() == 0) return "must be above zero";
  return std::nullopt;
}

}  // namespace

const Form<std::string> kText = checked_text<check_nothing>();
const Form<std::string> kValue = checked_text<check_nothing>(true);
const Form<std::string> kLabel = checked_text<check_label>();
const Form<std::string> kEnvironment = checked_text<check_environment>();
const Form<std::string> kPattern = checked_text<check_pattern>();
const Form<std::string> kNamespace = checked_text<check_namespace>();
const Form<std::string> kCommand{parse_command, [](auto& value) { return quote(value); }};
const Form<std::string> kZone = checked_text<check_zone>();
const Form<std::string> kDateFormat = checked_text<check_date_format>();
const Form<std::string> kJsonPointer = checked_text<check_json_pointer>();
const Form<bool> kSwitch = choice<bool, kSwitchNames>();
const Form<size_t> kCount{parse_count, [](auto& value) { return std::to_string(value); }};
const Form<size_t> kSize{parse_size, [](auto& value) { return format_size(value); }};
const Form<double> kShare{parse_share, [](auto& value) { return format_share(value); }};
const Form<double> kRate{parse_rate, [](auto& value) { return format_rate(value); }};
const Form<Duration> kDuration{parse_duration, [](auto& value) { return format_duration(value); }};
const Form<Duration> kPositiveDuration{parse_positive_duration,
                                       [](auto& value) { return format_duration(value); }};
const Form<std::chrono::minutes> kTimeOfDay{parse_time_of_day,
                                            [](auto& value) { return quote(format_time_of_day(value)); }};
const Form<Address> kAddress{parse_address, [](auto& value) { return quote(value.text()); }};
const Form<Upstream> kUrl{parse_url, [](auto& value) { return quote(format_url(value)); }};
const Form<ClientAuth> kClientAuth = choice<ClientAuth, kClientAuthNames>();
const Form<LogLevel> kLogLevel = choice<LogLevel, kLogLevelNames>();
const Form<LogFormat> kLogFormat = choice<LogFormat, kLogFormatNames>();
const Form<OnOutage> kOnOutage = choice<OnOutage, kOnOutageNames>();

}  // namespace respite::config::forms
