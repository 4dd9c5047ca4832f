#pragma once

#include <cstddef>

#include "client/services.h"
#include "net/timer.h"
#include "resp/buffer.h"

namespace respite::client {

// Keeps all buffers together within `limits.buffers`. When they are full, it stops the inflow, so that they
// can empty: clients are read only a little, and if replies are what piled up, Redis is not read at all.
// Where that cannot help, or does not help soon, it disconnects the clients that hold the most.
class BufferGuard {
 public:
  explicit BufferGuard(Shared& shared);

  // Call after buffers have grown.
  void check() {
    if (used() > alarm_level_) take_stock();
  }
  // Call once a second, for what grows outside the buffers.
  void sweep();

  [[nodiscard]] size_t used() const { return resp::Buffer::bytes_in_use() + session_bytes_; }
  // Every connection gets a `resume` when one of these ends.
  [[nodiscard]] bool is_full() const { return review_.active(); }
  [[nodiscard]] bool awaits_readers() const { return awaits_readers_; }

 private:
  void measure();
  void take_stock();
  void review();
  void shed_down_to(size_t level);
  void await_readers(bool awaits);
  void resume_all();

  Shared& shared_;
  const size_t limit_;
  // How far below the limit the buffers stop being full, and the least that counts as progress.
  const size_t step_;
  size_t alarm_level_;
  bool awaits_readers_ = false;

  // As last measured.
  size_t request_bytes_ = 0;
  size_t reply_bytes_ = 0;
  size_t session_bytes_ = 0;

  size_t reply_bytes_before_ = 0;
  net::Clock::time_point patience_ends_;
  net::Timer review_;
};

}  // namespace respite::client
