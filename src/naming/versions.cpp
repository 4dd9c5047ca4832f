#include "naming/versions.h"

#include <algorithm>
#include <utility>

#include "prefix/prefix.h"
#include "resp/reply.h"
#include "resp/writer.h"

namespace respite::naming {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kKeepVersion =
#include "naming/keep_version.lua.inc"
    ;

// Long enough for the commands that waited for a fetch to use its result.
constexpr auto kSureFor = 100ms;
// Reading a version again is what renews it in Redis.
constexpr auto kTrackedFor = 10min;
// Apps may name longer TTLs than the cache's.
constexpr std::chrono::milliseconds kLeastKept = 24h;

}  // namespace

Versions::Versions(net::Loop& loop, upstream::Router& router, std::string prefix)
    : loop_(loop),
      router_(router),
      key_start_(std::move(prefix).append(prefix::kOwnKeys).append(":version:")),
      crowded_out_(resp::error_frame("ERR respite: too many namespaces in one command or transaction")) {
  router_.add_observer(*this);
}

Versions::~Versions() { router_.remove_observer(*this); }

const Versions::Copy* Versions::trusted(std::string_view name_space) {
  const Copy* copy = copies_.find(name_space);
  if (copy == nullptr || copy->epoch != epoch_) return nullptr;
  const auto now = loop_.now();
  return now < copy->sure_until || (now < copy->tracked_until && router_.tracking_fresh()) ? copy : nullptr;
}

void Versions::fetch(std::string_view name_space, std::chrono::milliseconds lifetime) {
  const auto [entry, is_new] = fetches_.try_emplace(std::string(name_space));
  if (!is_new) return;
  entry->second.keep = std::max(lifetime, kLeastKept) + kTrackedFor;
  send(entry->first, entry->second);
}

void Versions::wait(std::string_view name_space, Resume resume) {
  fetches_.find(name_space)->second.waiters.push_back(std::move(resume));
}

std::string_view Versions::known(std::string_view name_space) {
  const Copy* copy = trusted(name_space);
  if (copy == nullptr || !copy->error.empty()) return {};
  return {copy->version.data(), kLength};
}

std::string_view Versions::error(std::string_view name_space) {
  const Copy* copy = trusted(name_space);
  return copy != nullptr ? copy->error : std::string_view();
}

Versions::Lookup Versions::get(std::string_view name_space) {
  const Copy* copy = copies_.find(name_space);
  if (copy == nullptr) return {.error = crowded_out_};
  if (!copy->error.empty() && router_.is_up()) return {.error = copy->error};
  return {.version = {copy->version.data(), kLength}};
}

void Versions::send(const std::string& name_space, Fetch& fetch) {
  const std::string key = key_start_ + name_space;
  const Word offer = random_word();
  fetch.overtaken = false;
  resp::Buffer& wire = router_.begin({.key = upstream::Key{.bare = key}, .tracked = fetch.tracked});
  resp::write_command(
      wire, {"EVAL", kKeepVersion, "1", key, {offer.data(), kLength}, std::to_string(fetch.keep.count())});
  // Outside the script, so that it is tracked, and works where the script may not write.
  resp::write_command(wire, {"GET", key});
  router_.commit_call([this, name_space](const upstream::Reply& reply) { on_fetched(name_space, reply); }, 2);
}

void Versions::on_fetched(const std::string& name_space, const upstream::Reply& reply) {
  Fetch& fetch = fetches_.at(name_space);
  if (reply.failed() && fetch.tracked && router_.is_up()) {
    fetch.tracked = false;
    return send(name_space, fetch);
  }
  if (fetch.overtaken) return send(name_space, fetch);

  remember(name_space, reply, fetch.tracked);
  const std::vector<Resume> waiters = std::move(fetch.waiters);
  fetches_.erase(name_space);
  for (const Resume& waiter : waiters) {
    if (const auto resume = waiter.lock()) (*resume)();
  }
}

void Versions::remember(std::string_view name_space, const upstream::Reply& reply, bool tracked) {
  const resp::Value value(reply.frame);
  Copy& copy = copies_.add(name_space);
  copy.epoch = epoch_;
  copy.sure_until = copy.tracked_until = loop_.now() + kSureFor;
  copy.error = value.is_error() ? reply.frame : "";

  if (!value.is_error() && value.text().size() == kLength) {
    std::ranges::copy(value.text(), copy.version.begin());
    copy.is_private = false;
    if (tracked) copy.tracked_until = loop_.now() + kTrackedFor;
  } else if (copy.version == Word{} || (!value.is_error() && !copy.is_private)) {
    copy.version = random_word();
    copy.is_private = true;
  }
}

void Versions::invalidate(std::string_view name_space, std::function<void(std::string_view frame)> done) {
  const std::string key = key_start_ + std::string(name_space);
  router_.call({.key = upstream::Key{.bare = key}}, {"DEL", key},
               [this, name = std::string(name_space), done = std::move(done)](const upstream::Reply& reply) {
                 distrust(name);
                 if (const auto fetch = fetches_.find(name); fetch != fetches_.end()) {
                   fetch->second.overtaken = true;
                 }
                 done(resp::Value(reply.frame).is_error() ? reply.frame : resp::kOk);
               });
}

void Versions::on_invalidate(std::string_view stored_key) {
  if (stored_key.starts_with(key_start_)) distrust(stored_key.substr(key_start_.size()));
}

void Versions::distrust(std::string_view name_space) {
  if (Copy* copy = copies_.find(name_space)) copy->epoch = 0;
}

void Versions::distrust_all() {
  ++epoch_;
  for (auto& [name_space, fetch] : fetches_) fetch.overtaken = true;
}

Versions::Word Versions::random_word() {
  constexpr std::string_view kDigits = "0123456789abcdef";
  uint64_t bits = std::uniform_int_distribution<uint64_t>()(random_);
  Word word;
  for (char& digit : word) {
    digit = kDigits[bits % kDigits.size()];
    bits /= kDigits.size();
  }
  return word;
}

}  // namespace respite::naming
