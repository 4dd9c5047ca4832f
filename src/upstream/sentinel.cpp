#include "upstream/sentinel.h"

#include <spdlog/spdlog.h>

namespace respite::upstream {
namespace {

constexpr std::chrono::milliseconds kSentinelPollInterval{500};

}  // namespace

SentinelWatch::SentinelWatch(Context& context, Node& node)
    : context_(context),
      node_(node),
      dialer_(context.loop, context.settings, {.user = context.settings.sentinel_user},
              context.settings.sentinel_password_file),
      scout_(context.loop, dialer_, context.settings.timeout, *this,
             {"SENTINEL", "GET-MASTER-ADDR-BY-NAME", context.settings.primary_name}, "+switch-master"),
      next_question_(context.loop, [this] { ask(); }) {
  next_question_.start_after({});
}

void SentinelWatch::ask() {
  next_question_.start_after(kSentinelPollInterval);
  scout_.ask(context_.settings.addresses);
}

std::string SentinelWatch::on_answer(resp::Value answer, const net::Address& /*from*/) {
  if (answer.size() != 2) return "it knows no primary named " + context_.settings.primary_name;
  is_answered_ = true;
  node_.move_to({.host = std::string(answer[0].text()), .port = static_cast<uint16_t>(answer[1].integer())});
  return {};
}

void SentinelWatch::on_no_answer(const std::string& cause) {
  const bool is_news = std::exchange(is_answered_, false);
  // A primary that is known stays in use without the Sentinels.
  if (!node_.address()) return node_.go_down("no Sentinel names the primary: " + cause);
  if (is_news) spdlog::warn("no Sentinel names the primary, so a failover would go unnoticed: {}", cause);
}

}  // namespace respite::upstream
