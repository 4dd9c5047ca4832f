// Whatever a script's text, it goes out behind the prelude, on the same lines, and otherwise unchanged.
#include "command/sample_table.h"
#include "prefix/script_wrapper.h"
#include "resp/fuzzing.h"

namespace respite::fuzzing {
namespace {

std::string without_padding(std::string_view text) {
  constexpr std::string_view kPadding = "nil or ";
  std::string rest;
  for (const char c : text) {
    rest += c;
    if (rest.ends_with(kPadding)) rest.resize(rest.size() - kPadding.size());
  }
  return rest;
}

prefix::ScriptWrapper make_wrapper() {
  static command::Table table;
  command::sample::load(table);
  return {"p:", table};
}

}  // namespace

void check(std::string_view input) {
  static const prefix::ScriptWrapper wrapper = make_wrapper();
  const std::string text = wrapper.wrap(input).text;

  const size_t shebang = input.starts_with("#!") ? input.find('\n') + 1 : 0;
  if (input.starts_with("#!") && shebang == 0) return require(text == input);
  require(text.starts_with(std::string(input.substr(0, shebang)) + "local redis="));

  const std::string script = without_padding(input.substr(shebang));
  const std::string body = without_padding(std::string_view(text).substr(shebang));
  require(body.ends_with(");" + script));
  require(body.find_first_of("\r\n") >= body.size() - script.size());
}

}  // namespace respite::fuzzing
