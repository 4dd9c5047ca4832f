// The command line. This is the only file that knows CLI11.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <limits>
#include <map>

#include "cli/adopt.h"
#include "cli/check.h"
#include "cli/logging.h"
#include "cli/remote_commands.h"
#include "cli/serve.h"
#include "config/load.h"
#include "config/text.h"
#include "config/values.h"

namespace respite::cli {
namespace {

constexpr const char* kSummary =
    "Respite is a sidecar for Redis. It gives an app a private key space, TTLs that survive careless\n"
    "writes, and one recompute per cache miss.\n";

constexpr const char* kExamples =
    R"(A flag beats its variable, which beats the file. In a variable, commas separate a list.

Examples:
  respite --environment dev
      Serve on 127.0.0.1:6380, in front of the Redis on 127.0.0.1:6379.
  respite --environment prod --upstream rediss://redis.example:6379 --cache 'ranking:*'
      Recompute each missing ranking:* key once, across all sidecars.
  respite check --config config.yaml
      Validate a file, and see the memory and connections that it can take.
  respite status
      See the hit rate, and which keys deserve a caches entry.
  ./rank | respite seed ranking:today --replace --ttl 25h
      Publish a precomputed value.
  respite invalidate venue:17
      Drop every key of a namespace.
  respite adopt 'session:*' --environment prod --apply
      Move existing keys into the environment.)";

struct SettingFlag {
  const char* flag;
  const char* variable;
  const char* setting;
  const char* value_name;
  const char* help;
  bool is_list = false;
};

constexpr SettingFlag kConfigFlag{"--config", "RESPITE_CONFIG", "", "FILE", "The settings, as YAML"};
constexpr auto kSettingFlags = std::to_array<SettingFlag>({
    {"--environment", "RESPITE_ENVIRONMENT", "environment", "NAME", "Required; keys become NAME:KEY"},
    {"--listen", "RESPITE_LISTEN", "listen", "ADDRESS",
     "host:port or unix:/path; repeatable; default 127.0.0.1:6380", true},
    {"--admin", "RESPITE_ADMIN", "admin", "ADDRESS", "Metrics and health; default 127.0.0.1:9379"},
    {"--upstream", "RESPITE_UPSTREAM", "upstream.url", "URL",
     "Where Redis is; default redis://127.0.0.1:6379"},
    {"--cache", "RESPITE_CACHE", "caches", "PATTERN", "Adds keys that the app can recompute; repeatable",
     true},
    {"--log-level", "RESPITE_LOG_LEVEL", "log_level", "LEVEL", "debug, info (the default), warn or error"},
});

void add_setting_flag(CLI::App& app, const SettingFlag& flag) {
  app.add_option(flag.flag)
      ->description(std::string(flag.help) + " [" + flag.variable + "]")
      ->type_name(flag.value_name)
      ->option_text(flag.value_name)
      ->take_all();
}

// CLI11's own numbers may be octal, hexadecimal, negative or empty.
void add_db_flag(CLI::App& command, int& db) {
  const auto parse = [&db](const std::string& text) {
    const auto number = config::to_number(text, 0, std::numeric_limits<int>::max());
    if (!number)
      throw CLI::ValidationError("--db", "must be a database's number in decimal, such as 0 or 12");
    db = static_cast<int>(*number);
  };
  command.add_option_function<std::string>("--db", parse, "The database; default 0")->option_text("NUMBER");
}

// An empty variable counts as given, so that a blank environment is an error rather than the file's.
std::optional<config::Override> given(const CLI::App& app, const SettingFlag& flag) {
  if (const auto& values = app.get_option(flag.flag)->results(); !values.empty()) {
    return config::Override{flag.setting, flag.flag, flag.is_list ? values : std::vector{values.back()}};
  }
  const char* text = std::getenv(flag.variable);
  if (text == nullptr) return std::nullopt;
  config::Override variable{flag.setting, flag.variable, {text}};
  if (flag.is_list) variable.values = config::split(text, ',');
  for (std::string& value : variable.values) CLI::detail::trim(value);
  return variable;
}

config::Source source_of(const CLI::App& app) {
  config::Source source;
  if (const auto file = given(app, kConfigFlag)) source.file = file->values[0];
  for (const SettingFlag& flag : kSettingFlags) {
    if (auto change = given(app, flag)) source.overrides.push_back(std::move(*change));
  }
  return source;
}

int fail(const std::vector<std::string>& errors) {
  for (const std::string& error : errors) std::cerr << "respite: " << error << "\n";
  return 1;
}

class CommandLine {
 public:
  CommandLine() : app_(kSummary, "respite") {
    app_.set_version_flag("--version", "respite " RESPITE_VERSION, "Print the version and exit");
    add_setting_flag(app_, kConfigFlag);
    for (const SettingFlag& flag : kSettingFlags) add_setting_flag(app_, flag);
    app_.fallthrough()->require_subcommand(0, 1);
    app_.footer("The flags of respite --help work here too.");  // The commands inherit this one.
    add_commands();
    app_.footer(kExamples);
  }

  int run(int argc, char** argv) {
    const std::vector<std::string> words(argv, argv + argc);
    try {
      insist_on_values(words);
      app_.parse(argc, argv);
    } catch (const CLI::ExtrasError&) {
      return fail({first_unexpected(words) + "; see respite --help"});
    } catch (const CLI::Success& help_or_version) {
      return app_.exit(help_or_version);
    } catch (const CLI::ParseError& error) {
      return fail({config::printable(error.what()) + "; see respite --help"});
    }
    const auto chosen = app_.get_subcommands();
    const Command& command = commands_.at(chosen.empty() ? "serve" : chosen[0]->get_name());

    source_ = source_of(app_);
    source_.is_for_client = command.role == Role::kClient;
    const config::Loaded loaded = config::load(source_);
    if (!loaded.errors.empty()) return fail(loaded.errors);
    start_logging(loaded.settings.log_format, loaded.settings.log_level);
    const int exit_status = command.run(loaded.settings);
    stop_logging(exit_status);
    return exit_status;
  }

 private:
  // A client only talks to a running proxy, so it needs no environment.
  enum class Role : uint8_t { kProxy, kClient };
  using Run = std::function<int(const config::Settings&)>;
  struct Command {
    Role role;
    Run run;
  };

  [[nodiscard]] const CLI::Option* find_flag(const std::string& name) const {
    for (const CLI::App* command : app_.get_subcommands(nullptr)) {
      if (const CLI::Option* flag = command->get_option_no_throw(name)) return flag;
    }
    return app_.get_option_no_throw(name);
  }

  // After `--flag` or an empty `--flag=`, CLI11 takes the next word for the value, even if it is a flag.
  void insist_on_values(const std::vector<std::string>& words) const {
    for (size_t at = 1; at < words.size() && words[at] != "--"; ++at) {
      const std::string name = words[at].substr(0, words[at].find('='));
      const CLI::Option* flag = name.starts_with("--") ? find_flag(name) : nullptr;
      if (flag == nullptr) continue;
      if (words[at] == name + '=') throw CLI::ValidationError(name, "has nothing after its =");
      const bool value_follows =
          at + 1 < words.size() && !words[at + 1].starts_with("--") && words[at + 1] != "-h";
      if (words[at] == name && flag->get_items_expected_min() > 0 && !value_follows)
        throw CLI::ValidationError(name, "needs a value");
    }
  }

  // Shows only the name of a flag or a command, since any other text may hold a password.
  [[nodiscard]] std::string first_unexpected(const std::vector<std::string>& words) const {
    std::vector<std::string> extras = app_.remaining(true);
    std::erase(extras, "--");
    const std::string word = extras.empty() ? "--" : extras.front();
    const std::string name = word.substr(0, word.find_first_not_of("abcdefghijklmnopqrstuvwxyz-_"));
    if (word.starts_with('-'))
      return "unexpected flag " + (word.starts_with("--") ? name : word.substr(0, 2));
    const auto position = std::find(words.begin() + 1, words.end(), word) - words.begin();
    if (position == 1 && word == name) return "unknown command " + config::quote(name);
    return "argument " + std::to_string(position) + " is unexpected";
  }

  // Returns the subcommand, for its own options.
  CLI::App& add(const std::string& name, const std::string& summary, Role role, Run run) {
    commands_[name] = {role, std::move(run)};
    return *app_.add_subcommand(name, summary);
  }

  void add_commands() {
    add("serve", "Run the proxy (the default)", Role::kProxy, [this](auto& settings) {
      const std::vector<std::string> problems = file_problems(settings);
      return problems.empty() ? serve(source_, settings) : fail(problems);
    });
    add("check", "Validate the settings offline, and print them with their worst-case cost", Role::kProxy,
        check);
    add_remote_commands();
    add_adopt();
  }

  void add_adopt() {
    CLI::App& command = add("adopt", "Move existing keys into the environment, or back; a dry run by default",
                            Role::kProxy, [this](auto& settings) { return adopt(settings, adopt_); });
    command
        .add_option("PATTERN", adopt_.pattern, "A glob of names as the app uses them, such as 'session:*'")
        ->required();
    command.add_flag("--apply", adopt_.apply, "Move the keys, with their TTLs; none is overwritten");
    command.add_flag("--undo", adopt_.undo, "Move them out of the environment instead");
    add_db_flag(command, adopt_.db);
  }

  void add_remote_commands() {
    add("status", "Show a running proxy's hit rate, recomputes saved, probes and advice", Role::kClient,
        [this](auto& settings) { return status(settings, json_); })
        .add_flag("--json", json_, "Print JSON");

    CLI::App& seeding = add("seed", "Publish standard input as a key's value, once, through a running proxy",
                            Role::kClient, [this](auto& settings) { return seed(settings, seed_); });
    seeding.add_option("KEY", seed_.key, "As the app names it")->required();
    seeding.add_option("--ttl", seed_.ttl, "Such as 25h; default: the key's cache decides")
        ->option_text("DURATION");
    seeding.add_flag("--replace", seed_.replace, "Overwrite, keeping the expiry unless --ttl is given");
    add_db_flag(seeding, seed_.db);

    add("invalidate", "Make every key of a namespace a miss, on all sidecars", Role::kClient,
        [this](auto& settings) { return invalidate(settings, name_space_); })
        .add_option("NAMESPACE", name_space_, "Such as venue:17")
        ->required();
  }

  CLI::App app_;
  config::Source source_;
  std::map<std::string, Command> commands_;
  bool json_ = false;
  SeedOptions seed_;
  AdoptOptions adopt_;
  std::string name_space_;
};

}  // namespace
}  // namespace respite::cli

int main(int argc, char** argv) {
  // A closed socket or log pipe is an error to handle, not a reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  return respite::cli::CommandLine().run(argc, argv);
}
