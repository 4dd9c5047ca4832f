#include "cli/remote_commands.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <utility>

#include "cli/sidecar_client.h"
#include "config/values.h"

namespace respite::cli {
namespace {

int print_answer(const SidecarAnswer& answer) {
  std::string_view text = answer.text;
  if (answer.ok) {
    std::cout << text << (text.ends_with('\n') ? "" : "\n");
    return EXIT_SUCCESS;
  }
  constexpr std::string_view kOwnError = "ERR respite: ";
  if (text.starts_with(kOwnError)) text.remove_prefix(kOwnError.size());
  std::cerr << "respite: " << text << '\n';
  if (text.starts_with("NOAUTH"))
    std::cerr << "Give it the proxy's settings, with --config or RESPITE_CONFIG.\n";
  return EXIT_FAILURE;
}

// So that staging's job changes nothing when it is given production's address.
void insist_on_environment(Words& command, const config::Settings& settings) {
  if (!settings.environment.empty()) command.insert(command.end(), {"IN", settings.environment});
}

SidecarAnswer read_value(size_t limit) {
  std::string value;
  std::array<char, size_t{64} << 10> chunk;
  while (const size_t size = std::fread(chunk.data(), 1, chunk.size(), stdin)) {
    value.append(chunk.data(), size);
    if (value.size() > limit) {
      return {.text = "the value is larger than limits.request, " + config::format_size(limit)};
    }
  }
  if (std::ferror(stdin) != 0) return {.text = "cannot read standard input; nothing was written"};
  // This is what a failed query leaves in a pipe, and it must not replace a good value.
  if (value.empty()) return {.text = "standard input is empty, so nothing was written; pipe the value in"};
  return {.ok = true, .text = std::move(value)};
}

}  // namespace

int status(const config::Settings& settings, bool json) {
  Words command = {"RESPITE", "STATUS"};
  if (json) command.emplace_back("JSON");
  return print_answer(ask_sidecar(settings, {command}));
}

int seed(const config::Settings& settings, const SeedOptions& options) {
  SidecarAnswer value = read_value(settings.limits.request);
  if (!value.ok) return print_answer(value);

  std::vector<Words> commands;
  if (options.db != 0) commands.push_back({"SELECT", std::to_string(options.db)});
  Words& command = commands.emplace_back(Words{"RESPITE", "SEED", options.key});
  command.push_back(std::move(value.text));
  insist_on_environment(command, settings);
  if (options.ttl) command.insert(command.end(), {"TTL", *options.ttl});
  if (options.replace) command.emplace_back("REPLACE");
  return print_answer(ask_sidecar(settings, std::move(commands)));
}

int invalidate(const config::Settings& settings, const std::string& name_space) {
  Words command = {"RESPITE", "INVALIDATE", name_space};
  insist_on_environment(command, settings);
  SidecarAnswer answer = ask_sidecar(settings, {command});
  if (answer.ok) answer.text = "invalidated " + name_space;
  return print_answer(answer);
}

}  // namespace respite::cli
