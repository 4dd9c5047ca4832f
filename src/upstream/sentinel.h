#pragma once

#include "upstream/node.h"
#include "upstream/scout.h"

namespace respite::upstream {

// Keeps a node pointed at the primary that the Sentinels name. It hears of a failover by subscription, and
// asks twice a second besides, since a Sentinel knows the new primary before it announces it.
class SentinelWatch final : Scout::Listener {
 public:
  SentinelWatch(Context& context, Node& node);

  // The primary that was named cannot be used, so another Sentinel may know better.
  void on_node_failed() { scout_.distrust(); }

 private:
  std::string on_answer(resp::Value answer, const net::Address& from) override;
  void on_no_answer(const std::string& cause) override;
  void on_push() override { next_question_.start_after({}); }
  void ask();

  Context& context_;
  Node& node_;
  Dialer dialer_;
  Scout scout_;
  net::Timer next_question_;
  bool is_answered_ = true;
};

}  // namespace respite::upstream
