#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "resp/buffer.h"
#include "resp/reply.h"
#include "upstream/reply.h"

namespace respite::upstream {

// One command that a Cluster needs as several. Send every part, pass each reply to `take`, and answer with
// `merged` once `take` returns true. If any part gives an error, so does the whole.
class Scatter {
 public:
  // An MGET, MSET, DEL, UNLINK, EXISTS or TOUCH whose keys span slots has a part for each slot. Otherwise
  // null.
  static std::unique_ptr<Scatter> by_slot(std::string_view request);
  // A keyless command that concerns every primary, such as SCRIPT LOAD, has a part for each. Otherwise null.
  static std::unique_ptr<Scatter> by_shard(std::string_view request, size_t shards);

  virtual ~Scatter() = default;

  [[nodiscard]] virtual size_t size() const = 0;
  // Without one, the part's number is its shard's.
  [[nodiscard]] virtual std::optional<uint16_t> slot(size_t part) const = 0;
  virtual void encode(size_t part, resp::Buffer& out) const = 0;

  bool take(size_t part, const Reply& reply);
  // Call it once. The bytes last as long as this object.
  Reply merged();

 private:
  virtual void take_value(size_t part, resp::Value value) = 0;
  virtual void merge(resp::Buffer& out) = 0;

  size_t answered_ = 0;
  bool any_succeeded_ = false;
  Failure failure_ = Failure::kNone;
  std::string error_;
  resp::Buffer merged_;
};

}  // namespace respite::upstream
