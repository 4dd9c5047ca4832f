#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "upstream/node.h"
#include "upstream/scout.h"

namespace respite::upstream {

// A Cluster's primaries, and which of them serves each slot. It asks again after a redirect, several times a
// second while a primary is down or late, and otherwise rarely.
class Shards final : Scout::Listener {
 public:
  class Listener : public Node::Listener {
   public:
    // After each answer. The flag tells whether the list of primaries is another than before.
    virtual void on_mapped(bool primaries_changed) = 0;
    // Nobody has given a map yet.
    virtual void on_unmapped(const std::string& cause) = 0;

   protected:
    ~Listener() = default;
  };

  Shards(Context& context, Listener& listener);

  // Where no primary is known, these give a node that is always down.
  Node& owner_of(uint16_t slot) { return *owners_[slot]; }
  // For a route without a key.
  Node& pick(std::optional<size_t> shard);
  // Corrects the map after a MOVED.
  void move(uint16_t slot, const net::Address& address);
  // Makes it ask again soon.
  void doubt_map() { next_question_ = {}; }
  // The node at that address, which need not serve any slot yet.
  Node& node_at(const net::Address& address);

  [[nodiscard]] const std::vector<Node*>& primaries() const { return primaries_; }
  [[nodiscard]] bool knows(const net::Address& address) const;
  [[nodiscard]] size_t shard_of(uint16_t slot) const;
  [[nodiscard]] uint32_t numbering() const;
  [[nodiscard]] bool tracking_fresh() const;
  // Only during the first attempt to get a map.
  [[nodiscard]] bool is_starting() const { return is_starting_; }

 private:
  struct Member {
    std::unique_ptr<Node> node;
    net::Clock::time_point last_named;
  };

  std::string on_answer(resp::Value answer, const net::Address& from) override;
  void on_no_answer(const std::string& cause) override;
  void tick();
  void ask();
  [[nodiscard]] bool is_in_use(const Member& member) const;
  void retire_unused();

  Context& context_;
  Listener& listener_;
  Node nowhere_;
  std::map<std::string, Member> members_;
  // They stay until the last connection borrowed from them is given back.
  std::vector<std::unique_ptr<Node>> retired_;
  std::vector<Node*> owners_;
  std::vector<Node*> primaries_;
  // Every node of the last map, replicas too.
  std::vector<net::Address> known_;

  Scout scout_;
  net::Timer next_tick_;
  net::Clock::time_point next_question_;
  net::Clock::time_point trusted_until_;
  bool is_starting_ = true;
  // Every slot has an owner. A node that learns of a primary's demotion before its successor leaves a gap.
  bool is_whole_ = false;
  std::string last_complaint_;
};

}  // namespace respite::upstream
