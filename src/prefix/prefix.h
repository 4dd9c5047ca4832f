#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "command/spec.h"
#include "resp/buffer.h"

namespace respite::prefix {

// Respite's own keys start with this, inside the prefix.
inline constexpr std::string_view kOwnKeys = "__respite__";

// The channel on which a RESP2 connection receives invalidations. It keeps its name upstream.
inline constexpr std::string_view kInvalidationChannel = "__redis__:invalidate";

// Adds the environment's prefix to the names in requests, and takes it from those in replies.
// For each request: `refusal`, then `encode`; for its reply: `strip_reply` if it `needs_strip`.
// A kScript request and its reply go through Scripts instead, after `refusal`.
class Prefix {
 public:
  // `environment` has only letters, digits, '_', '.' and '-'.
  explicit Prefix(std::string_view environment) : text_(std::string(environment) + ':') {}

  // Such as "prod:".
  [[nodiscard]] std::string_view text() const { return text_; }

  // The name that clients know a stored key by; nothing if it is foreign or Respite's own.
  [[nodiscard]] std::optional<std::string_view> bare(std::string_view stored) const;

  // An error frame, which lives for ever, if the request names one of Respite's own keys; else empty.
  [[nodiscard]] static std::string_view refusal(const command::Request& request);

  // Appends the request as one command, with every key, channel and pattern confined, and `extra` words
  // at its end as they are. It does not look at whether keys are Respite's own.
  void encode(resp::Buffer& out, const command::Request& request, resp::Args extra = {}) const;

  [[nodiscard]] static bool needs_strip(const command::Spec& spec, std::string_view frame) {
    return spec.reply_names != command::ReplyNames::kNone || frame.starts_with('-');
  }
  // Appends any reply to `spec`, or its element of EXEC's, with bare names. Lists lose Respite's own keys.
  void strip_reply(resp::Buffer& out, const command::Spec& spec, std::string_view frame) const;

  // Appends a message, a (un)subscription's confirmation or an invalidation, as a RESP3 push or a RESP2
  // array, with bare names. Returns false, and appends nothing, if it does not concern this environment.
  bool strip_push(resp::Buffer& out, std::string_view frame) const;

 private:
  std::string text_;
};

}  // namespace respite::prefix
