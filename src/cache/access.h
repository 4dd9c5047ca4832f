#pragma once

#include <cstdint>

#include "command/spec.h"

namespace respite::cache {

// The part that a command plays in cache-aside.
enum class Access : uint8_t {
  kNone,
  kRead,      // GET, GETEX and MGET.
  kHashRead,  // HGET, HMGET and HGETALL.
  kFill,      // The writes that may be discarded when they come too late.
  kDelete,
  kExpiry,  // Changes no value.
  kWrite,   // Any other.
};

constexpr Access access_of(const command::Spec& spec) {
  using enum command::Id;
  // clang-format off
  switch (spec.id) {
    case kGet: case kGetEx: case kMGet: return Access::kRead;
    case kHGet: case kHMGet: case kHGetAll: return Access::kHashRead;
    case kSet: case kSetEx: case kPSetEx: case kSetNx: case kMSet: return Access::kFill;
    case kDel: case kUnlink: case kGetDel: case kDelEx: case kDelIfEq: return Access::kDelete;
    case kExpire: case kPExpire: case kExpireAt: case kPExpireAt: case kPersist: return Access::kExpiry;
    default: return spec.writes ? Access::kWrite : Access::kNone;
  }
  // clang-format on
}

// Whether the command may change keys that it does not name.
constexpr bool has_unnamed_writes(const command::Spec& spec) {
  using enum command::Id;
  return spec.id == kEval || spec.id == kEvalSha || spec.id == kFCall || spec.id == kSwapDb;
}

}  // namespace respite::cache
