#pragma once

#include <expected>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "net/loop.h"

namespace respite::net {

// Looks names up on threads that nobody joins. Asio's own resolver would hold up the exit until a stuck
// lookup ends. Callers who ask for the same name at the same time share one lookup, and nothing is cached.
class Resolver {
 public:
  // At least one numeric address, or the cause.
  using Found = std::expected<std::vector<std::string>, std::string>;
  using Done = std::function<void(const Found&)>;

  explicit Resolver(Loop& loop);
  Resolver(const Resolver&) = delete;
  Resolver& operator=(const Resolver&) = delete;
  ~Resolver();

  void resolve(const std::string& name, Done done);

 private:
  struct WayBack;

  std::shared_ptr<WayBack> way_back_;
  std::map<std::string, std::vector<Done>> waiting_;
};

}  // namespace respite::net
