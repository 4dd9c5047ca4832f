#include "prefix/scripts.h"

#include <openssl/sha.h>

#include <array>
#include <list>
#include <optional>
#include <unordered_map>
#include <vector>

#include "prefix/script_wrapper.h"
#include "resp/reply.h"
#include "resp/writer.h"

namespace respite::prefix {

constexpr size_t kSha1Size = 2 * SHA_DIGEST_LENGTH;

// In lowercase hexadecimal.
struct Sha1 {
  std::array<char, kSha1Size> digits{};

  [[nodiscard]] std::string_view view() const { return {digits.data(), digits.size()}; }
};

namespace {

// No script has this one, so Redis itself answers NOSCRIPT: in order, and also inside EXEC.
constexpr std::string_view kImpossibleSha1 = "zzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzz";
static_assert(kImpossibleSha1.size() == kSha1Size);

Sha1 sha1_of(std::string_view text) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  constexpr std::string_view kHex = "0123456789abcdef";
  Sha1 sha1;
  for (size_t i = 0; i < digest.size(); ++i) {
    sha1.digits[2 * i] = kHex[digest[i] >> 4];
    sha1.digits[2 * i + 1] = kHex[digest[i] & 15];
  }
  return sha1;
}

bool runs_by_sha1(const command::Spec& spec) {
  return spec.id == command::Id::kEvalSha || spec.id == command::Id::kEvalShaRo;
}

}  // namespace

// Keeps no script's text, so its memory is bounded by the count alone.
class Scripts::State {
 public:
  struct Script {
    Sha1 clients;
    Sha1 upstreams;
    // The prelude, and so `upstreams`, can change when the command table loads.
    uint64_t table_loads = 0;
    bool may_delete = false;
  };

  State(const Prefix& prefix, const command::Table& table) : prefix_(prefix), table_(table) {}

  void encode(resp::Buffer& out, command::Request request) {
    const size_t first = request.spec->words;
    std::string wrapped;
    args_.assign_range(request.args);
    if (request.spec->id == command::Id::kScriptExists) {
      for (size_t at = first; at < args_.size(); ++at) args_[at] = upstreams_sha1(args_[at]);
    } else if (runs_by_sha1(*request.spec)) {
      args_[first] = upstreams_sha1(args_[first]);
    } else {
      wrapped = wrap_and_remember(args_[first]);
      args_[first] = wrapped;
    }
    request.args = args_;
    prefix_.encode(out, request);
    if (args_.capacity() > kMaxIdleArgs) args_ = std::vector<std::string_view>();
  }

  bool may_delete(const command::Request& request) {
    const std::string_view word = request.args[1];
    const bool by_sha1 = runs_by_sha1(*request.spec);
    if (const Script* script = find(by_sha1 ? word : sha1_of(word).view())) return script->may_delete;
    return !by_sha1 && wrapper().wrap(word).may_delete;
  }

  [[nodiscard]] std::optional<std::string_view> clients_sha1(std::string_view upstreams) const {
    const auto found = by_upstreams_.find(upstreams);
    if (found == by_upstreams_.end()) return std::nullopt;
    return found->second->clients.view();
  }

  [[nodiscard]] size_t size() const { return recent_.size(); }

 private:
  static constexpr size_t kMaxIdleArgs = 1024;
  using Index = std::unordered_map<std::string_view, std::list<Script>::iterator>;

  const ScriptWrapper& wrapper() {
    if (!wrapper_ || wrapper_loads_ != table_.loads()) wrapper_.emplace(prefix_.text(), table_);
    wrapper_loads_ = table_.loads();
    return *wrapper_;
  }

  // Takes the client's SHA1 in any case, and counts as a use.
  Script* find(std::string_view text) {
    if (text.size() != kSha1Size) return nullptr;
    Sha1 lowercase;
    for (size_t i = 0; i < kSha1Size; ++i) lowercase.digits[i] = resp::to_lower(text[i]);
    const auto found = by_clients_.find(lowercase.view());
    if (found == by_clients_.end()) return nullptr;
    recent_.splice(recent_.begin(), recent_, found->second);
    return &recent_.front();
  }

  // Redis checks a SHA1's length before the other arguments, so a wrong length stays wrong.
  std::string_view upstreams_sha1(std::string_view clients) {
    if (const Script* script = find(clients)) return script->upstreams.view();
    return clients.size() == kSha1Size ? kImpossibleSha1 : kImpossibleSha1.substr(1);
  }

  std::string wrap_and_remember(std::string_view source) {
    WrappedScript wrapped = wrapper().wrap(source);
    const Sha1 clients = sha1_of(source);
    if (const Script* known = find(clients.view())) {
      if (known->table_loads == table_.loads()) return std::move(wrapped.text);
      forget(recent_.begin());
    }
    if (recent_.size() == kCapacity) forget(std::prev(recent_.end()));
    recent_.push_front({clients, sha1_of(wrapped.text), table_.loads(), wrapped.may_delete});
    by_clients_.emplace(recent_.front().clients.view(), recent_.begin());
    by_upstreams_.emplace(recent_.front().upstreams.view(), recent_.begin());
    return std::move(wrapped.text);
  }

  void forget(std::list<Script>::iterator script) {
    by_clients_.erase(script->clients.view());
    by_upstreams_.erase(script->upstreams.view());
    recent_.erase(script);
  }

  const Prefix& prefix_;
  const command::Table& table_;
  std::optional<ScriptWrapper> wrapper_;
  uint64_t wrapper_loads_ = 0;
  // The most recently used first. The indexes' keys point into it.
  std::list<Script> recent_;
  Index by_clients_;
  Index by_upstreams_;
  std::vector<std::string_view> args_;
};

Scripts::Scripts(const Prefix& prefix, const command::Table& table)
    : state_(std::make_unique<State>(prefix, table)) {}

Scripts::~Scripts() = default;

void Scripts::encode(resp::Buffer& out, const command::Request& request) { state_->encode(out, request); }

void Scripts::strip_reply(resp::Buffer& out, const command::Spec& spec, std::string_view frame) const {
  const resp::Value reply(frame);
  if (reply.type() == '-') {
    // Redis ends a script's error with "script: SHA1, on @user_script:LINE."
    constexpr std::string_view kLead = " script: ";
    const size_t lead = frame.rfind(kLead);
    const size_t at = lead == std::string_view::npos ? frame.size() : lead + kLead.size();
    if (const auto clients = state_->clients_sha1(frame.substr(at, kSha1Size))) {
      out.append(frame.substr(0, at));
      out.append(*clients);
      frame.remove_prefix(at + kSha1Size);
    }
  } else if (spec.id == command::Id::kScriptLoad && reply.type() == '$') {
    if (const auto clients = state_->clients_sha1(reply.text())) return resp::write_bulk(out, *clients);
    frame = "-ERR respite: too many other scripts were loaded meanwhile; load this one again\r\n";
  }
  out.append(frame);
}

bool Scripts::may_delete(const command::Request& request) {
  return request.spec->writes && state_->may_delete(request);
}

size_t Scripts::size() const { return state_->size(); }

}  // namespace respite::prefix
