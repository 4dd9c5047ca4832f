#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <string_view>

#include "resp/buffer.h"

namespace respite::client {

// Bytes that wait for a client. A backlog is kept in pieces, so that it never moves as it grows, and gives
// memory back as it is sent. Outboxes that get the same large frame, as the waiters on one key do, share it.
class Outbox {
 public:
  // Leaves out the frame's first `already_sent` bytes.
  void append(std::string_view frame, size_t already_sent = 0) {
    if (already_sent == frame.size()) return;
    if (pieces_.empty() && head_.size() + frame.size() <= kPieceSize) {
      head_.append(frame.substr(already_sent));
    } else {
      append_piece(frame, already_sent);
    }
  }
  // Leaves `later` empty.
  void take(Outbox& later);

  [[nodiscard]] size_t size() const { return head_.size() + piece_bytes_; }
  [[nodiscard]] bool empty() const { return size() == 0; }

  // The next bytes to send, and never none unless it is empty. `consume` takes at most these.
  [[nodiscard]] std::string_view front() const {
    return head_.empty() && !pieces_.empty() ? pieces_.front().unsent() : head_.view();
  }
  void consume(size_t bytes);
  void clear();

 private:
  static constexpr size_t kPieceSize = size_t{128} << 10;

  // Either several frames within kPieceSize, or one larger frame that may be shared.
  struct Piece {
    std::shared_ptr<resp::Buffer> bytes;
    size_t sent = 0;

    [[nodiscard]] std::string_view unsent() const { return bytes->view().substr(sent); }
  };

  void append_piece(std::string_view frame, size_t already_sent);

  resp::Buffer head_;
  std::list<Piece> pieces_;
  size_t piece_bytes_ = 0;
};

}  // namespace respite::client
