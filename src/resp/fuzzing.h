#pragma once

#include <cstdint>
#include <string_view>

// Shared by the *_fuzz.cpp programs, which ./dev fuzz builds and runs.
namespace respite::fuzzing {

// Each program defines this.
void check(std::string_view input);

// The sanitizer's stack trace says which requirement failed.
inline void require(bool condition) {
  if (!condition) __builtin_trap();
}

}  // namespace respite::fuzzing

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  respite::fuzzing::check({reinterpret_cast<const char*>(data), size});
  return 0;
}
