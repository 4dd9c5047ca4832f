#include "cache/records.h"

#include "resp/writer.h"

namespace respite::cache {
namespace {

constexpr std::string_view kAcquireScript =
#include "cache/acquire.lua.inc"
    ;
constexpr std::string_view kReleaseScript =
#include "cache/release.lua.inc"
    ;
constexpr std::string_view kGuardScript =
#include "cache/guard.lua.inc"
    ;

// A record is named __respite__:lease:{TAG}:KEY, where the tag puts it in its key's Cluster slot.
constexpr std::string_view kBeforeTag = "__respite__:lease:{";
constexpr std::string_view kAfterTag = "}:";

std::string_view flag(bool value) { return value ? "1" : ""; }

std::string milliseconds_if(bool wanted, config::Duration duration) {
  return wanted ? std::to_string(duration.count()) : std::string();
}

coalesce::Answer read_answer(resp::Value reply) {
  if (!reply.is_aggregate()) return {.kind = coalesce::Answer::Kind::kUnavailable};
  return {.kind = static_cast<coalesce::Answer::Kind>(reply[0].integer()),
          .present = reply[1].integer() == 1,
          .claim = std::string(reply[2].text()),
          .left = std::chrono::milliseconds(reply[3].integer())};
}

}  // namespace

void Records::acquire(coalesce::Key& key, const coalesce::Subject& subject, const coalesce::Ask& ask) {
  const coalesce::Policy& policy = *subject.policy;
  encode_script(begin(subject), kAcquireScript, subject.key,
                {ask.claim, ask.fresh_claim, std::to_string(policy.cache.lease.count()), flag(ask.may_lease),
                 flag(ask.force), flag(ask.spend), milliseconds_if(ask.refresh, policy.refresh_window())});
  wire_.router.commit_call([this, &key](const upstream::Reply& reply) {
    --unanswered_;
    on_answer_(key, read_answer(resp::Value(reply.frame)));
  });
}

void Records::release(const coalesce::Subject& subject, const coalesce::Release& release) {
  const coalesce::Policy& policy = *subject.policy;
  const bool rests = release.written && policy.refreshes();
  encode_script(
      begin(subject), kReleaseScript, subject.key,
      {release.claim, flag(release.only_if_present), flag(release.drop_claim),
       milliseconds_if(rests, policy.refresh_window()), milliseconds_if(rests, policy.stale_for())});
  wire_.router.commit_call([this](const upstream::Reply& /*reply*/) { --unanswered_; });
}

resp::Buffer& Records::begin(const coalesce::Subject& subject) {
  upstream::Route route = wire_.route(subject.db, resp::Protocol::kResp3, subject.key);
  route.tracked = true;
  ++unanswered_;
  return wire_.router.begin(route);
}

void Records::encode_revocation(resp::Buffer& out, std::string_view key) const {
  resp::write_command(out, {"unlink", stored_name(key)});
}

void Records::encode_guard(resp::Buffer& out, std::string_view key, std::string_view claim) const {
  encode_script(out, kGuardScript, key, {claim});
}

// The text goes with every call: a NOSCRIPT could not be repaired in order, nor at all inside a transaction.
void Records::encode_script(resp::Buffer& out, std::string_view script, std::string_view key,
                            std::initializer_list<std::string_view> arguments) const {
  resp::write_header(out, '*', 5 + arguments.size());
  resp::write_bulk(out, "eval");
  resp::write_bulk(out, script);
  resp::write_bulk(out, "2");
  resp::write_bulk(out, wire_.prefix.text(), key);
  resp::write_bulk(out, stored_name(key));
  for (const std::string_view argument : arguments) resp::write_bulk(out, argument);
}

std::string Records::stored_name(std::string_view key) const {
  const std::string_view prefix = wire_.prefix.text();
  const std::string_view tag = upstream::slot_tag({prefix, key});
  std::string name;
  name.reserve(prefix.size() + kBeforeTag.size() + tag.size() + kAfterTag.size() + key.size());
  name.append(prefix).append(kBeforeTag).append(tag).append(kAfterTag).append(key);
  return name;
}

std::optional<std::string_view> Records::key_of(std::string_view name) {
  const size_t tag_end = name.starts_with(kBeforeTag) ? name.find(kAfterTag) : std::string_view::npos;
  if (tag_end == std::string_view::npos) return std::nullopt;
  return name.substr(tag_end + kAfterTag.size());
}

}  // namespace respite::cache
