#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "command/table.h"
#include "resp/writer.h"

// For tests and fuzzers: a small reply to COMMAND, with one command of each kind, and requests made of text.
namespace respite::command::sample {

inline std::string list(std::initializer_list<std::string> frames) {
  std::string frame = "*" + std::to_string(frames.size()) + "\r\n";
  for (const std::string& each : frames) frame += each;
  return frame;
}

inline std::string word(std::string_view text) { return resp::bulk_frame(text); }
inline std::string number(int64_t value) { return resp::integer_frame(value); }

inline std::string search(std::string_view type, std::initializer_list<std::string> fields) {
  return list({word("type"), word(type), word("spec"), list(fields)});
}

inline std::string at(int index) { return search("index", {word("index"), number(index)}); }

inline std::string after(std::string_view keyword, int from) {
  return search("keyword", {word("keyword"), word(keyword), word("startfrom"), number(from)});
}

inline std::string range(int last, int step = 1, int limit = 0) {
  return search("range",
                {word("lastkey"), number(last), word("keystep"), number(step), word("limit"), number(limit)});
}

inline std::string counted(int step = 1) {
  return search("keynum",
                {word("keynumidx"), number(0), word("firstkey"), number(1), word("keystep"), number(step)});
}

inline std::string keys(std::string_view flag, const std::string& begin, const std::string& find = range(0)) {
  return list({word("flags"), list({word(flag)}), word("begin_search"), begin, word("find_keys"), find});
}

inline std::string row(std::string_view name, int arity, std::string_view flag = "readonly",
                       std::initializer_list<std::string> key_specs = {},
                       std::initializer_list<std::string> subcommands = {}) {
  return list({word(name), number(arity), list({word(flag)}), number(0), number(0), number(0), list({}),
               list({}), list(key_specs), list(subcommands)});
}

inline std::string commands() {
  const std::string read = keys("RO", at(1));
  const std::string written = keys("RW", at(1));
  const std::string unknown = keys("OW", search("unknown", {}), search("unknown", {}));
  return list({
      row("get", 2, "readonly", {read}),
      row("incr", 2, "write", {written}),
      row("rpush", -3, "write", {written}),
      row("copy", -3, "write", {read, keys("OW", at(2))}),
      row("bitop", -4, "write", {keys("OW", at(2)), keys("RO", at(3), range(-1))}),
      row("zunionstore", -4, "write", {written, keys("RO", at(2), counted())}),
      row("msetex", -4, "write", {keys("OW", at(1), counted(2))}),
      row("lmpop", -4, "write", {keys("RW", at(1), counted())}),
      row("blmpop", -5, "write", {keys("RW", at(2), counted())}),
      row("blpop", -3, "write", {keys("RW", at(1), range(-2))}),
      row("xread", -4, "blocking", {keys("RO", after("STREAMS", 1), range(-1, 1, 2))}),
      row("xreadgroup", -7, "write", {keys("RO", after("STREAMS", 4), range(-1, 1, 2))}),
      row("xpending", -3, "readonly", {read}),
      row("sort", -2, "write", {read, unknown}),
      row("georadius", -6, "write", {read, keys("OW", after("STORE", 6))}),
      row("fcall", -3, "noscript", {keys("RW", at(2), counted())}),
      row("clusterscan", -2, "readonly", {keys("not_key", at(1))}),
      row("object", -2, "", {},
          {row("object|encoding", 3, "readonly", {keys("RO", at(2))}), row("object|help", 2)}),
      row("config", -2, "", {}, {row("config|set", -4, "admin"), row("config|rewrite", 2, "admin")}),
      row("client", -2, "", {}, {row("client|reply", 3), row("client|kill", -3, "admin")}),
      row("pubsub", -2, "", {}, {row("pubsub|channels", -2), row("pubsub|numsub", -2)}),
      row("command", -1, "", {}, {row("command|count", 2)}),
      row("wait", 3),
      row("time", 1),
      row("shutdown", -1, "admin"),
      row("monitor", 1, "admin"),
      row("MOD.ADD", -3, "write", {written}),
      row("mod.join", -3, "movablekeys", {keys("RO", after("FROM", 1), range(-1, 1, 2))}),
      row("mod.last", -3, "movablekeys", {keys("RO", after("KEYS", -2), range(-1))}),
      row("mod.wait", -2, "blocking", {written}),
      row("mod.merge", -3, "movablekeys", {written}),
      row("mod.vague", -2, "write", {keys("incomplete", at(1))}),
      row("mod.'quote", 2, "write", {written}),
  });
}

inline void load(Table& table) { table.load(resp::Value(commands())); }

// The words of `line`, split at each space, and the request that they make. `line` must outlive it.
struct Call {
  Call(const Table& table, std::string_view line) {
    for (size_t space = 0; space != std::string_view::npos; line.remove_prefix(space + 1)) {
      space = line.find(' ');
      args.push_back(line.substr(0, space));
    }
    spec = table.find(args);
    if (is_valid()) find_keys(*spec, args, keys);
  }

  [[nodiscard]] bool is_valid() const { return spec != nullptr && spec->fits(args.size()); }
  [[nodiscard]] Request request() const { return {spec, args, keys}; }

  const Spec* spec = nullptr;
  std::vector<std::string_view> args;
  std::vector<uint32_t> keys;
};

}  // namespace respite::command::sample
