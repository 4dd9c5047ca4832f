#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace respite::pattern {

// Finds the first of many patterns that matches a key, in one pass over the key, however many there are.
// It builds a DFA as keys need it, within a fixed amount of memory, so one thread at a time may use it.
class Set {
 public:
  static constexpr size_t kNoMatch = SIZE_MAX;

  explicit Set(const std::vector<std::string>& patterns);
  Set(const Set&) = delete;
  Set& operator=(const Set&) = delete;
  ~Set();

  // The index of the first pattern that matches, or kNoMatch.
  [[nodiscard]] size_t first_match(std::string_view key) const { return automaton_ ? run(key) : kNoMatch; }

 private:
  class Automaton;
  [[nodiscard]] size_t run(std::string_view key) const;

  std::unique_ptr<Automaton> automaton_;
};

}  // namespace respite::pattern
