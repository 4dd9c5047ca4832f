#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "naming/recent.h"
#include "naming/resolver.h"
#include "net/loop.h"
#include "upstream/router.h"

namespace respite::naming {

// This sidecar's copies of the namespaces' versions, kept current by the tracking lane.
//
// A version is a random word, not a count, and invalidating deletes it. So however a version is lost, to
// eviction, a flush or its expiry, the next one differs from all before it and no old key comes back.
// Versions live in database 0 and cover all databases.
class Versions final : private upstream::Observer {
 public:
  static constexpr size_t kLength = 16;
  static constexpr size_t kMaxBytes = size_t{8} << 20;

  struct Lookup {
    // Valid until the next call. During an outage it is the last one known, so that local copies are found.
    std::string_view version;
    // A frame, when Redis is up and the version still could not be read.
    std::string_view error;
  };

  Versions(net::Loop& loop, upstream::Router& router, std::string prefix);
  Versions(const Versions&) = delete;
  Versions& operator=(const Versions&) = delete;
  ~Versions();

  // Whether `get` may be called.
  bool ready(std::string_view name_space) { return trusted(name_space) != nullptr; }
  // Reads the version, and makes it outlive keys of that `lifetime`.
  void fetch(std::string_view name_space, std::chrono::milliseconds lifetime);
  // For a namespace that is being fetched.
  void wait(std::string_view name_space, Resume resume);
  Lookup get(std::string_view name_space);
  // Empty unless Redis has confirmed it.
  std::string_view known(std::string_view name_space);
  // A frame, if the version could not be read just now.
  std::string_view error(std::string_view name_space);

  void invalidate(std::string_view name_space, std::function<void(std::string_view frame)> done);
  void distrust_all();

  // The room that a namespace takes, out of kMaxBytes.
  static size_t cost(std::string_view name_space) { return Recent<Copy>::cost(name_space); }

 private:
  using Word = std::array<char, kLength>;

  struct Copy {
    Word version{};
    // Made up here, because Redis had none and could not store one. No key has it.
    bool is_private = false;
    uint64_t epoch = 0;
    // It needs no tracking until the first, and counts on tracking until the second.
    net::Clock::time_point sure_until;
    net::Clock::time_point tracked_until;
    std::string error;
  };

  struct Fetch {
    std::chrono::milliseconds keep{};
    bool tracked = true;
    // This sidecar deleted the version meanwhile, on another connection, so the reply may be from before.
    bool overtaken = false;
    std::vector<Resume> waiters;
  };

  void on_up() override { distrust_all(); }
  void on_invalidate(std::string_view stored_key) override;
  void on_flush() override { ++epoch_; }
  void on_tracking_lost() override { ++epoch_; }

  const Copy* trusted(std::string_view name_space);
  void send(const std::string& name_space, Fetch& fetch);
  void on_fetched(const std::string& name_space, const upstream::Reply& reply);
  void remember(std::string_view name_space, const upstream::Reply& reply, bool tracked);
  void distrust(std::string_view name_space);
  Word random_word();

  net::Loop& loop_;
  upstream::Router& router_;
  const std::string key_start_;
  std::random_device random_;
  // Copies from an earlier epoch are not trusted.
  uint64_t epoch_ = 1;
  Recent<Copy> copies_{kMaxBytes};
  std::map<std::string, Fetch, std::less<>> fetches_;
  const std::string crowded_out_;
};

}  // namespace respite::naming
