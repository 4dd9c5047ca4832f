#pragma once

#include <array>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "coalesce/leases.h"
#include "coalesce/redis_model_test.h"

namespace respite::coalesce::simulation {

// What a client gets for one key in place of a version.
inline constexpr int kMiss = -1;
inline constexpr int kRefused = -2;

// The real Leases, driven as src/cache drives it, with a simulated network in place of the sockets.
class Sidecar final : LeaseStore {
 public:
  using Reply = std::function<void(const std::vector<int>& versions)>;
  enum class Behind : uint8_t { kNothing, kStuckReply, kOwnWrite };

  Sidecar(World& world, Redis& redis, const config::Cache& cache, const std::string& identity)
      : policy(std::make_shared<Policy>(cache, counters)),
        leases(*this, identity),
        world_(world),
        redis_(redis) {}

  void get(ClientId client, std::vector<std::string> keys, Reply reply, Behind behind = Behind::kNothing) {
    Get& get = gets_.emplace_back();
    get.client = client;
    get.keys = std::move(keys);
    get.reply = std::move(reply);
    if (behind == Behind::kStuckReply) leases.hurry(get, world_.now());
    if (behind == Behind::kOwnWrite) leases.seal(get);
    send(get);
  }

  void set(
      ClientId client, const std::string& key, int version, Duration ttl,
      const std::function<void()>& done = [] {}) {
    const Write write = leases.begin_write(client, subject(key), Write::Kind::kFill, world_.now());
    call(line_of(client), [=, this] {
      const bool kept = !write.late && (write.claim.empty() || redis_.has_claim(key, write.claim));
      redis_.set(key, kept ? std::optional(Redis::Value{version, world_.now() + ttl}) : std::nullopt);
      return [=, this] {
        leases.end_write(write, kept ? Write::Outcome::kDone : Write::Outcome::kDiscarded);
        done();
      };
    });
  }

  void del(ClientId client, const std::string& key, const std::function<void()>& done = [] {}) {
    const Write write = leases.begin_write(client, subject(key), Write::Kind::kDelete, world_.now());
    call(line_of(client), [=, this] {
      redis_.revoke(key);
      return [] {};
    });
    call(line_of(client), [=, this] {
      redis_.set(key, std::nullopt);
      return [=, this] {
        leases.end_write(write, Write::Outcome::kDone);
        done();
      };
    });
  }

  void hang_up(ClientId client) {
    for (Get& get : gets_) {
      if (get.client != client) continue;
      get.gone = true;
      leases.cancel(get);
    }
    leases.hang_up(client);
    advance();
  }

  void drain() {
    leases.drain();
    advance();
  }

  [[nodiscard]] size_t unanswered() const { return gets_.size(); }

  metrics::CacheCounters counters;
  const std::shared_ptr<Policy> policy;
  Leases leases;
  // What it has sent still reaches Redis, but it hears nothing more.
  bool crashed = false;
  int holds = 0;
  int questions = 0;

 private:
  struct Get final : Read {
    void on_held() override { held = true; }

    std::vector<std::string> keys;
    std::vector<std::optional<Redis::Value>> values;
    Reply reply;
    bool consulted = false;
    bool held = false;
    bool gone = false;
  };
  struct Line {
    Time to_redis;
    Time from_redis;
  };

  [[nodiscard]] Subject subject(std::string_view key) const { return {policy, 0, key}; }
  Line& line_of(ClientId client) { return shared_lines_.at(client % shared_lines_.size()); }

  // `command` runs in Redis, and returns what its reply does in the sidecar.
  void call(Line& line, std::function<std::function<void()>()> command) {
    world_.send(line.to_redis, [this, &line, command = std::move(command)] { deliver(line, command()); });
  }
  void deliver(Line& line, std::function<void()> event) {
    world_.send(line.from_redis, [this, event = std::move(event)] {
      if (crashed) return;
      event();
      world_.after(0ms, [this] { advance(); });
    });
  }

  void acquire(Key& key, const Subject& about, const Ask& ask) override {
    ++questions;
    call(tracking_line_, [this, &key, ask, name = std::string(about.key)] {
      return [this, &key, answer = redis_.acquire(tracker_, name, ask, *policy)] {
        leases.answered(key, answer, world_.now());
      };
    });
  }
  void release(const Subject& about, const Release& release) override {
    call(tracking_line_, [this, release, claim = std::string(release.claim), name = std::string(about.key)] {
      redis_.release(tracker_, name, {claim, release.written, release.only_if_present, release.drop_claim},
                     *policy);
      return [] {};
    });
  }

  void send(Get& get) {
    call(line_of(get.client), [this, &get] {
      get.values.clear();
      for (const std::string& key : get.keys) get.values.push_back(redis_.get(key));
      return [this, &get] { consider(get); };
    });
  }

  void consider(Get& get) {
    if (get.gone) return answer(get);
    std::vector<Subject> missing;
    std::vector<Subject> due;
    for (size_t i = 0; i < get.keys.size(); ++i) {
      const Subject key = subject(get.keys[i]);
      if (!get.values[i]) {
        missing.push_back(key);
      } else if (policy->refreshes() && get.values[i]->expiry - world_.now() <= policy->refresh_window() &&
                 !get.is_sealed() && leases.may_refresh(key, world_.now())) {
        due.push_back(key);
      }
    }
    const bool first_reply = !std::exchange(get.consulted, true);
    if (!missing.empty()) return leases.missing(get, missing, world_.now());
    if (first_reply && !due.empty()) return leases.due(get, due, world_.now());
    leases.cancel(get);
    answer(get);
  }

  void answer(Get& get) {
    std::vector<int> versions;
    for (size_t i = 0; i < get.keys.size(); ++i) {
      const Want* want = get.want(get.keys[i]);
      const Want::State state = want != nullptr ? want->state : Want::State::kPresent;
      const bool miss = state == Want::State::kMiss || !get.values[i];
      versions.push_back(state == Want::State::kRefused ? kRefused : miss ? kMiss : get.values[i]->version);
    }
    holds += get.held ? 1 : 0;
    leases.finish(get);
    if (!get.gone) world_.after(0ms, [reply = get.reply, versions] { reply(versions); });
    gets_.remove_if([&get](const Get& other) { return &other == &get; });
  }

  void advance() {
    if (crashed) return;
    leases.advance(world_.now());
    if (Read* read = leases.next_decided()) {
      Get& get = static_cast<Get&>(*read);
      get.must_read_again() && !get.gone ? send(get) : answer(get);
      return advance();
    }
    const Time deadline = leases.next_deadline();
    if (deadline == kNever || deadline == std::exchange(timer_, deadline)) return;
    world_.at(deadline, [this] { advance(); });
  }

  World& world_;
  Redis& redis_;
  std::array<Line, 2> shared_lines_;
  Line tracking_line_;
  Redis::Tracker tracker_ = [this](const std::string& key, bool only_its_record) {
    deliver(tracking_line_, [=, this] { leases.changed(key, only_its_record); });
  };
  std::list<Get> gets_;
  Time timer_ = kNever;
};

}  // namespace respite::coalesce::simulation
