#include "lifetime/version.h"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>

namespace respite::lifetime {
namespace {

// In `shape`, a digit stands for any digit up to itself, and '?' for any character.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text, shape, [](char got, char wanted) {
    return wanted >= '0' && wanted <= '9' ? got >= '0' && got <= wanted : wanted == '?' || got == wanted;
  });
}

bool is_rfc3339(std::string_view text) {
  constexpr std::string_view kDateAndTime = "9999-19-39?29:59:69";
  if (!has_shape(text.substr(0, kDateAndTime.size()), kDateAndTime)) return false;
  const std::string_view month = text.substr(5, 2);
  if (month == "00" || month > "12" || text.find_first_of("Tt ") != 10) return false;

  std::string_view zone = text.substr(kDateAndTime.size());
  if (has_shape(zone.substr(0, 2), ".9")) {
    zone.remove_prefix(std::min(zone.find_first_not_of("0123456789", 1), zone.size()));
  }
  return zone == "Z" || zone == "z" || has_shape(zone, "+29:59") || has_shape(zone, "-29:59");
}

}  // namespace

bool has_version(std::string_view value, std::string_view pointer) {
  boost::json::parse_options options;
  // As in Redis's cjson.
  options.max_depth = 1000;
  options.allow_invalid_utf8 = true;
  boost::system::error_code error;
  const boost::json::value root = boost::json::parse(value, error, {}, options);
  const boost::json::value* field = error ? nullptr : root.find_pointer(pointer, error);
  return field != nullptr && (field->is_number() || (field->is_string() && is_rfc3339(field->get_string())));
}

}  // namespace respite::lifetime
