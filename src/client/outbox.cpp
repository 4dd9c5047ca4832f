#include "client/outbox.h"

#include <utility>

namespace respite::client {
namespace {

std::shared_ptr<resp::Buffer> shared_copy_of(std::string_view frame) {
  thread_local std::weak_ptr<resp::Buffer> latest;
  std::shared_ptr<resp::Buffer> copy = latest.lock();
  if (copy && copy->view() == frame) return copy;
  latest = copy = std::make_shared<resp::Buffer>();
  copy->append(frame);
  return copy;
}

}  // namespace

void Outbox::append_piece(std::string_view frame, size_t already_sent) {
  piece_bytes_ += frame.size() - already_sent;
  if (frame.size() > kPieceSize) return pieces_.push_back({shared_copy_of(frame), already_sent});
  if (pieces_.empty() || pieces_.back().bytes->size() + frame.size() > kPieceSize) {
    pieces_.push_back({std::make_shared<resp::Buffer>()});
  }
  pieces_.back().bytes->append(frame.substr(already_sent));
}

void Outbox::take(Outbox& later) {
  append(later.head_.view());
  later.head_.release();
  pieces_.splice(pieces_.end(), later.pieces_);
  piece_bytes_ += std::exchange(later.piece_bytes_, 0);
}

void Outbox::consume(size_t bytes) {
  if (!head_.empty() || pieces_.empty()) {
    head_.consume(bytes);
    return head_.trim();
  }
  piece_bytes_ -= bytes;
  pieces_.front().sent += bytes;
  if (pieces_.front().unsent().empty()) pieces_.pop_front();
}

void Outbox::clear() {
  head_.release();
  pieces_.clear();
  piece_bytes_ = 0;
}

}  // namespace respite::client
