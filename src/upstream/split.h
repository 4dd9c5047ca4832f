#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "resp/buffer.h"
#include "upstream/reply.h"

namespace respite::upstream {

// An MGET, MSET, DEL, UNLINK, EXISTS or TOUCH whose keys span slots, as one command for each slot.
// Send every part, pass each reply to `take`, and answer with `merged` once `take` returns true.
class Split {
 public:
  // Null for any other command, and for one that stays within a slot.
  static std::unique_ptr<Split> of(std::string_view request);

  [[nodiscard]] size_t size() const { return parts_.size(); }
  [[nodiscard]] uint16_t slot(size_t part) const { return parts_[part].slot; }
  void encode(size_t part, resp::Buffer& out) const;

  bool take(size_t part, const Reply& reply);
  // Valid as long as the split.
  Reply merged();

 private:
  enum class Merge : uint8_t { kValues, kOk, kSum };
  struct Part {
    uint16_t slot;
    uint32_t first;  // In `keys_`.
    uint32_t count;
  };
  struct KeyAt {
    uint16_t slot;
    uint32_t position;
    // The key's encoded argument, with its value in MSET, in `request_`. Then MGET's answer, in `values_`.
    size_t offset;
    size_t size;
  };

  static std::optional<Merge> merge_for(std::string_view name);

  Merge merge_ = Merge::kOk;
  resp::Buffer request_;
  std::string name_;
  std::vector<KeyAt> keys_;  // By slot, and within it as given.
  std::vector<Part> parts_;

  size_t answered_ = 0;
  resp::Buffer values_;
  int64_t sum_ = 0;
  bool may_have_run_ = false;
  Failure failure_ = Failure::kNone;
  std::string error_;
  resp::Buffer merged_;
};

}  // namespace respite::upstream
