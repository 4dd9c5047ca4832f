#include "prefix/script_wrapper.h"

#include <algorithm>
#include <array>
#include <vector>

#include "prefix/lua_tokens.h"
#include "prefix/script_rules.h"

namespace respite::prefix {
namespace {

constexpr std::string_view kPreludeLua =
#include "prefix/prelude.lua.inc"
    ;
constexpr std::string_view kOtherCommandsLua =
#include "prefix/other_commands.lua.inc"
    ;
constexpr std::string_view kGlobalsLua =
#include "prefix/globals.lua.inc"
    ;

// Each costs every run a table entry. A script that spells out more looks the rest up.
constexpr size_t kMaxRules = 64;

// What a script's text shows about its calls.
struct Survey {
  // "['GET']=2," for each command in `named`.
  std::string rules;
  std::vector<std::string_view> named;
  bool calls_others = false;
  bool reaches_globals = false;
  bool may_delete = false;
  // Where `return redis.call` has its `redis`.
  std::vector<const char*> tail_calls;
};

bool deletes(command::Id id) {
  using enum command::Id;
  return id == kDel || id == kUnlink || id == kGetDel || id == kDelEx || id == kDelIfEq || id == kRename ||
         id == kRenameNx || id == kMove;
}

bool is_quoted(std::string_view token) { return token.size() >= 2 && (token[0] == '"' || token[0] == '\''); }

// Adds a rule for the command that a string spells, if it has a simple one. Returns the command.
const command::Spec* note_string(const command::Table& table, std::string_view quoted, Survey& survey) {
  const std::string_view name[] = {quoted.substr(1, quoted.size() - 2)};
  const command::Spec* spec = table.find(name);
  if (spec == nullptr || survey.named.size() == kMaxRules) return spec;
  const std::optional<int> last = last_leading_name(*spec);
  if (last && !std::ranges::contains(survey.named, name[0])) {
    survey.named.push_back(name[0]);
    survey.rules.append("['").append(name[0]).append("']=").append(std::to_string(*last)).append(",");
  }
  return spec;
}

// `tokens` is just past a `redis` or `server`.
void note_use(const command::Table& table, LuaTokens tokens, Survey& survey) {
  std::array<std::string_view, 5> next;
  for (std::string_view& token : next) token = tokens.next();
  const auto& [dot, function, opening, quoted, after] = next;
  if (dot == "." && function != "call" && function != "pcall") return;
  const bool is_spelled_out =
      dot == "." && opening == "(" && is_quoted(quoted) && (after == "," || after == ")");
  const command::Spec* spec = is_spelled_out ? note_string(table, quoted, survey) : nullptr;
  if (spec == nullptr || deletes(spec->id)) survey.may_delete = true;
  if (spec == nullptr || !std::ranges::contains(survey.named, quoted.substr(1, quoted.size() - 2))) {
    survey.calls_others = true;
  }
}

bool is_call(LuaTokens tokens) { return tokens.next() == "." && tokens.next() == "call"; }

Survey survey_of(const command::Table& table, std::string_view source) {
  Survey survey;
  LuaTokens tokens(source);
  std::string_view previous;
  for (std::string_view token = tokens.next(); !token.empty(); previous = token, token = tokens.next()) {
    if (token == "redis" || token == "server") {
      survey.reaches_globals = survey.reaches_globals || token == "server";
      note_use(table, tokens, survey);
      if (previous == "return" && is_call(tokens)) survey.tail_calls.push_back(token.data());
    } else if (token == "_G" || token == "load" || token == "loadstring") {
      survey.reaches_globals = survey.calls_others = survey.may_delete = true;
    } else if (previous == "(" && is_quoted(token)) {
      // Libraries call through a local, as in `rcall("GET", key)`.
      note_string(table, token, survey);
    }
  }
  return survey;
}

std::string as_function(std::string_view chunk) { return "(function(...)" + on_one_line(chunk) + " end)"; }

}  // namespace

ScriptWrapper::ScriptWrapper(std::string_view prefix, const command::Table& table)
    : table_(table),
      prelude_("local redis=" + as_function(kPreludeLua) + "('" + std::string(prefix) + "',{"),
      other_commands_(",function(...)return" + as_function(kOtherCommandsLua) + "('" + rules_for_all(table) +
                      "',...)end"),
      globals_("local server,_G,load,loadstring=" + as_function(kGlobalsLua) + "(redis);") {}

WrappedScript ScriptWrapper::wrap(std::string_view source) const {
  std::string text;
  if (source.starts_with("#!")) {
    const size_t end = source.find('\n');
    // Redis rejects a shebang that does not end.
    if (end == std::string_view::npos) return {std::string(source)};
    text = source.substr(0, end + 1);
    source.remove_prefix(end + 1);
  }
  const Survey survey = survey_of(table_, source);
  text.append(prelude_).append(survey.rules).append("}");
  if (survey.calls_others) text += other_commands_;
  text += ");";
  if (survey.reaches_globals) text += globals_;

  // A tail call would forget the line that the prelude must report. `nil or` makes it an ordinary call.
  const char* copied = source.data();
  for (const char* call : survey.tail_calls) {
    text.append(copied, call).append("nil or ");
    copied = call;
  }
  text.append(copied, source.data() + source.size());
  return {std::move(text), survey.may_delete};
}

}  // namespace respite::prefix
