#include "net/resolver.h"

#include <netdb.h>

#include <array>
#include <mutex>
#include <thread>

namespace respite::net {
namespace {

Resolver::Found look_up(const std::string& name) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(name.c_str(), nullptr, &hints, &found)) {
    return std::unexpected("cannot resolve " + name + ": " + gai_strerror(error));
  }
  std::vector<std::string> addresses;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> number{};
    getnameinfo(entry->ai_addr, entry->ai_addrlen, number.data(), number.size(), nullptr, 0, NI_NUMERICHOST);
    addresses.emplace_back(number.data());
  }
  freeaddrinfo(found);
  return addresses;
}

}  // namespace

// A thread's link to the loop, which may be gone by the time the lookup ends.
struct Resolver::WayBack {
  std::mutex mutex;
  Loop* loop = nullptr;
};

Resolver::Resolver(Loop& loop) : way_back_(std::make_shared<WayBack>()) { way_back_->loop = &loop; }

Resolver::~Resolver() {
  const std::lock_guard lock(way_back_->mutex);
  way_back_->loop = nullptr;
}

void Resolver::resolve(const std::string& name, Done done) {
  std::vector<Done>& waiters = waiting_[name];
  waiters.push_back(std::move(done));
  if (waiters.size() > 1) return;

  std::thread([this, name, way_back = way_back_] {
    const Found found = look_up(name);
    const std::lock_guard lock(way_back->mutex);
    if (way_back->loop == nullptr) return;
    way_back->loop->post([this, name, found] {
      const auto entry = waiting_.extract(name);
      for (const Done& waiter : entry.mapped()) waiter(found);
    });
  }).detach();
}

}  // namespace respite::net
