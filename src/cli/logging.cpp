#include "cli/logging.h"

#include <spdlog/async.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <array>
#include <cstdlib>
#include <future>
#include <utility>

#include "config/text.h"

namespace respite::cli {
namespace {

// %* is the message; see SafeMessage.
constexpr const char* kTextPattern = "%Y-%m-%dT%H:%M:%S.%eZ %l %*";
constexpr const char* kJsonPattern = R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%*})";

constexpr size_t kQueuedLines = 512;
constexpr std::chrono::milliseconds kTimeForLastLines{500};

class SafeMessage : public spdlog::custom_flag_formatter {
 public:
  explicit SafeMessage(bool is_json) : is_json_(is_json) {}

  void format(const spdlog::details::log_msg& message, const std::tm&, spdlog::memory_buf_t& out) override {
    std::string text = config::printable({message.payload.data(), message.payload.size()});
    // With no control characters left, YAML's quoting is JSON's too.
    if (is_json_) text = config::quote(text);
    out.append(text.data(), text.data() + text.size());
  }

  [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<SafeMessage>(is_json_);
  }

 private:
  bool is_json_;
};

}  // namespace

void start_logging(config::LogFormat format, config::LogLevel level) {
  const bool is_json = format == config::LogFormat::kJson;
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<SafeMessage>('*', is_json).set_pattern(is_json ? kJsonPattern : kTextPattern);
  spdlog::init_thread_pool(kQueuedLines, 1);
  spdlog::set_default_logger(spdlog::create_async_nb<spdlog::sinks::stderr_sink_mt>("respite"));
  spdlog::set_formatter(std::move(formatter));
  set_log_level(level);
}

void set_log_level(config::LogLevel level) {
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                  spdlog::level::err};
  spdlog::set_level(kLevels[std::to_underlying(level)]);
}

void stop_logging(int exit_status) {
  const std::future<void> written = std::async(std::launch::async, spdlog::shutdown);
  if (written.wait_for(kTimeForLastLines) == std::future_status::timeout) std::_Exit(exit_status);
}

}  // namespace respite::cli
