#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "metrics/registry.h"

namespace respite::admin {

// What the routes report on.
struct Subject {
  const metrics::Registry& registry;
  std::function<bool()> is_ready;
};

// One HTTP request and its response, as bytes. `subject` outlives it.
class Exchange {
 public:
  static constexpr size_t kMaxRequestBytes = size_t{16} * 1024;

  explicit Exchange(const Subject& subject);
  ~Exchange();

  // Returns the response once the request's header is complete, malformed or too large. Feed no more then.
  std::optional<std::string> feed(std::string_view bytes);

 private:
  struct Parser;

  const Subject& subject_;
  std::unique_ptr<Parser> parser_;
  std::string unparsed_;
  size_t received_ = 0;
};

}  // namespace respite::admin
