#pragma once

#include <chrono>
#include <cstdint>

namespace respite::coalesce {

// Nothing in this folder reads a clock: the time is always an argument.
using Time = std::chrono::steady_clock::time_point;
using Duration = std::chrono::steady_clock::duration;

inline constexpr Time kNever = Time::max();

// One client connection. Ids are never reused.
using ClientId = uint64_t;

}  // namespace respite::coalesce
