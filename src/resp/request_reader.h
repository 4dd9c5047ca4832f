#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "resp/buffer.h"
#include "resp/words.h"

namespace respite::resp {

struct RequestLimits {
  size_t bytes;  // Of a whole request. Each argument also counts for the memory that points at it.
  size_t arguments = SIZE_MAX;
  size_t argument_bytes = SIZE_MAX;
};

// Cuts what a client sends into commands: RESP arrays of bulk strings, and inline lines.
//
// Append bytes to `input()`, then repeat `peek`, use `args()`, `pop`. Call `trim` when done for now.
// A command that cannot run yet may stay unpopped while more input arrives. Errors are final.
class RequestReader {
 public:
  enum class Status : uint8_t { kRequest, kIncomplete, kMalformed, kTooLarge };

  RequestReader();
  ~RequestReader();

  Buffer& input() { return input_; }

  Status peek(const RequestLimits& limits);
  // After kRequest: never empty, and valid until `pop` or a change to `input()`.
  [[nodiscard]] Args args() const { return args_; }
  void pop();

  // After kMalformed: the cause, in Redis's words.
  [[nodiscard]] std::string_view error() const;

  // The bytes of all the input, and of the request that `peek` returned.
  [[nodiscard]] size_t buffered() const { return input_.size(); }
  [[nodiscard]] size_t request_size() const { return request_size_; }

  [[nodiscard]] size_t memory() const { return input_.capacity(); }
  // Gives back the memory that the unread input does not need.
  void trim();
  // Drops all the input.
  void reset();

 private:
  class Parser;

  Buffer input_;
  std::unique_ptr<Parser> parser_;  // Borrowed from a pool while there is input.
  Args args_;
  size_t request_size_ = 0;
};

}  // namespace respite::resp
