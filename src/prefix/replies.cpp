#include "pattern/pattern.h"
#include "prefix/channels.h"
#include "prefix/prefix.h"
#include "resp/reply.h"
#include "resp/writer.h"

namespace respite::prefix {
namespace {

using command::ReplyNames;
using resp::Value;

bool is_string(Value value) { return value.type() == '$' && !value.is_null(); }

// Copies an aggregate, with `rewrite(index, element)` writing each element. Anything else is copied whole.
template <typename Rewrite>
void rewrite_elements(resp::Buffer& out, Value value, Rewrite rewrite) {
  if (!value.is_aggregate()) return out.append(value.frame());
  out.append(value.header());
  size_t index = 0;
  for (const Value element : value) rewrite(index++, element);
}

// Writes parts of replies to `out` with bare names. A part of an unexpected shape is copied.
class Stripper {
 public:
  Stripper(const Prefix& prefix, resp::Buffer& out) : prefix_(prefix), out_(out) {}

  void copy(Value value) { out_.append(value.frame()); }

  void name(Value value) {
    if (!is_string(value) || !value.text().starts_with(prefix_.text())) return copy(value);
    resp::write_bulk(out_, value.text().substr(prefix_.text().size()));
  }

  void channel(Value value, Listen kind = Listen::kChannel) {
    const auto bare = is_string(value) ? bare_channel(prefix_.text(), value.text(), kind) : std::nullopt;
    bare ? resp::write_bulk(out_, *bare) : copy(value);
  }

  void first_is_name(Value value) {
    rewrite_elements(out_, value, [&](size_t index, Value each) { index == 0 ? name(each) : copy(each); });
  }

  void names(Value value) {
    rewrite_elements(out_, value, [&](size_t, Value each) { name(each); });
  }

  // Leaves out the keys that clients may not see. Returns false if that was all of them.
  bool visible_keys(Value value) {
    if (value.size() == 0) {
      copy(value);
      return true;
    }
    size_t visible = 0;
    for (const Value each : value) visible += prefix_.bare(each.text()) ? 1 : 0;
    resp::write_header(out_, '*', visible);
    for (const Value each : value) {
      if (const auto bare = prefix_.bare(each.text())) resp::write_bulk(out_, *bare);
    }
    return visible > 0;
  }

  void streams(Value value) {
    rewrite_elements(out_, value, [&](size_t index, Value each) {
      if (value.type() != '%') return first_is_name(each);
      index % 2 == 0 ? name(each) : copy(each);
    });
  }

  void tracking_info(Value value) {
    Value previous;
    rewrite_elements(out_, value, [&](size_t, Value each) {
      previous.text() == "prefixes" ? names(each) : copy(each);
      previous = each;
    });
  }

  // Only the places where Redis quotes a name lose the prefix: a consumer group may look like a key.
  void error(std::string_view frame) {
    if (frame.starts_with("-NOGROUP No such key ")) {
      frame = through(frame, "key '");
    } else if (frame.starts_with("-NOGROUP ")) {
      frame = through(frame, "' for key name '");
    } else if (frame.starts_with("-ERR Prefix '")) {
      frame = through(through(frame, "Prefix '"), " prefix '");
    }
    out_.append(frame);
  }

 private:
  // Writes `text` up to the end of the first `lead` that the prefix follows, and returns the rest after it.
  std::string_view through(std::string_view text, std::string_view lead) {
    const size_t at = text.find(std::string(lead).append(prefix_.text()));
    if (at == std::string_view::npos) return text;
    out_.append(text.substr(0, at + lead.size()));
    return text.substr(at + lead.size() + prefix_.text().size());
  }

  const Prefix& prefix_;
  resp::Buffer& out_;
};

// Writes a message's channel and payload. `pattern` is the client's own, if it listens through one.
bool strip_message(const Prefix& prefix, resp::Buffer& out, const std::optional<std::string>& pattern,
                   std::string_view channel, Value payload) {
  if (channel.starts_with(prefix.text())) {
    resp::write_bulk(out, channel.substr(prefix.text().size()));
    out.append(payload.frame());
    return true;
  }
  if (channel == kInvalidationChannel) {
    resp::write_bulk(out, channel);
    return !is_string(payload) && Stripper(prefix, out).visible_keys(payload);
  }
  const std::optional<std::string_view> in_channel = key_in_channel(channel);
  if (!in_channel && !is_key_event(channel)) return false;
  const std::optional<std::string_view> key = prefix.bare(in_channel.value_or(payload.text()));
  if (!key) return false;

  std::string bare(channel);
  if (in_channel) bare.erase(channel.size() - in_channel->size(), prefix.text().size());
  resp::write_bulk(out, bare);
  resp::write_bulk(out, in_channel ? payload.text() : *key);
  return !pattern || pattern::glob_matches(*pattern, bare);
}

// May leave part of a push in `out` when it returns false.
bool write_push(const Prefix& prefix, resp::Buffer& out, Value push) {
  const std::string_view kind = push[0].text();
  const size_t size = push.size();
  Stripper strip(prefix, out);
  if (size == 3 && kind.ends_with("subscribe")) {
    rewrite_elements(out, push, [&](size_t index, Value each) {
      if (index != 1) return strip.copy(each);
      strip.channel(each, kind.starts_with('p') ? Listen::kPattern : Listen::kChannel);
    });
    return true;
  }
  const bool is_message = size == 3 && (kind == "message" || kind == "smessage");
  const bool is_pattern_message = size == 4 && kind == "pmessage";
  if (!is_message && !is_pattern_message && !(size == 2 && kind == "invalidate")) {
    strip.copy(push);
    return true;
  }

  out.append(push.header());
  strip.copy(push[0]);
  if (is_message) return strip_message(prefix, out, std::nullopt, push[1].text(), push[2]);
  if (!is_pattern_message) return strip.visible_keys(push[1]);
  const std::optional<std::string> pattern = bare_channel(prefix.text(), push[1].text(), Listen::kPattern);
  if (!pattern) return false;
  resp::write_bulk(out, *pattern);
  return strip_message(prefix, out, pattern, push[2].text(), push[3]);
}

}  // namespace

std::optional<std::string_view> Prefix::bare(std::string_view stored) const {
  if (!stored.starts_with(text_)) return std::nullopt;
  stored.remove_prefix(text_.size());
  if (stored.starts_with(kOwnKeys)) return std::nullopt;
  return stored;
}

void Prefix::strip_reply(resp::Buffer& out, const command::Spec& spec, std::string_view frame) const {
  Stripper strip(*this, out);
  const Value reply(frame);
  if (reply.type() == '-') return strip.error(frame);
  switch (spec.reply_names) {
    case ReplyNames::kNone:
      return strip.copy(reply);
    case ReplyNames::kFirst:
      return strip.first_is_name(reply);
    case ReplyNames::kStreams:
      return strip.streams(reply);
    case ReplyNames::kList:
      strip.visible_keys(reply);
      return;
    case ReplyNames::kChannels:
      return strip.names(reply);
    case ReplyNames::kScan:
      return rewrite_elements(out, reply, [&](size_t, Value each) { strip.visible_keys(each); });
    case ReplyNames::kCounts:
      return rewrite_elements(out, reply, [&](size_t, Value each) { strip.channel(each); });
    case ReplyNames::kTrackingInfo:
      return strip.tracking_info(reply);
  }
}

bool Prefix::strip_push(resp::Buffer& out, std::string_view frame) const {
  const size_t before = out.size();
  if (write_push(*this, out, Value(frame))) return true;
  out.truncate(before);
  return false;
}

}  // namespace respite::prefix
