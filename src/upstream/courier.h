#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "upstream/redirect.h"
#include "upstream/scatter.h"
#include "upstream/shards.h"

namespace respite::upstream {

// Takes units to the primaries that own their slots, splits what may span slots, and follows MOVED, ASK and
// TRYAGAIN without letting a unit overtake an earlier one.
//
// Units of one slot are in flight to one node at a time. Once that node redirects one, or the map names
// another, the slot is on a detour: new units wait until all those in flight are back, and then go out behind
// the redirected ones.
class Courier final : ReplySink {
 public:
  // The connections underneath. A `commit_there` belongs to the `begin_on` just before it.
  class Transport {
   public:
    virtual resp::Buffer& begin_on(Node& node, const Route& route, std::optional<uint16_t> slot) = 0;
    virtual void commit_there(ReplySink& sink, uint64_t tag, uint32_t commands,
                              std::chrono::milliseconds blocks_for) = 0;
    // Before a reply that is no redirect goes to its sink.
    virtual void on_served(Node& /*node*/, uint16_t /*slot*/, const Reply& /*reply*/) {}
    // Before a unit that a node turned away is kept to be sent again.
    virtual void on_bounced(std::string_view /*request*/) {}

   protected:
    ~Transport() = default;
  };

  // With `keeps_slots_apart` off, all slots are ordered as one, which needs no table.
  Courier(Context& context, Shards& shards, Transport& transport, bool keeps_slots_apart);

  // As in `Dedicated`. A sink may destroy the courier.
  resp::Buffer& begin(const Route& route);
  void commit(ReplySink& sink, uint64_t tag, uint32_t commands, std::chrono::milliseconds blocks_for);

  // What has been written since `begin`.
  [[nodiscard]] std::string_view begun() const { return out_->view().substr(start_); }

  // As in `Dedicated`.
  [[nodiscard]] uint64_t reroutes() const { return reroutes_; }

  // Sends what was waiting for the first map.
  void resume();
  // Fails every unit. The transport must have forgotten those in flight.
  // Like the others that call sinks, it returns whether the courier still exists.
  bool fail_all(const std::string& cause);

 private:
  struct Ticket {
    ReplySink* sink = nullptr;  // Null while the ticket is free.
    uint64_t tag;
    uint64_t number;  // In commit order.
    Route route;      // Without its key.
    std::optional<uint16_t> slot;
    uint32_t commands;
    std::chrono::milliseconds blocks_for;
    Node* node;  // Null unless in flight.
    net::Clock::time_point first_bounce;
    net::Clock::time_point last_bounce;
  };
  // The units in flight for a slot.
  struct Flight {
    const Node* node = nullptr;
    uint32_t count = 0;
    bool is_detoured = false;
  };
  struct Parked {
    uint32_t ticket;
    resp::Buffer request;
    std::optional<net::Address> ask;
  };
  struct Detour {
    std::deque<Parked> bounced;
    std::deque<Parked> waiting;
    net::Clock::time_point not_before;
  };
  class Merger;

  resp::Buffer& prepare(std::optional<uint16_t> slot);
  void submit(ReplySink& sink, uint64_t tag, uint32_t commands, std::chrono::milliseconds blocks_for);
  void launch(uint32_t ticket, Node& node);
  void on_reply(uint64_t tag, const Reply& reply) override;
  void finish(uint32_t ticket, const Reply& reply);
  bool fail(const std::vector<uint32_t>& tickets, const std::string& cause);

  // In courier_detours.cpp.
  Detour& detour_for(uint16_t slot);
  void bounce(uint32_t ticket, const Node& source, Redirect redirect, const Reply& reply);
  bool fail_overtaken(uint32_t ticket, std::string_view request);
  void advance_soon(net::Clock::time_point when);
  void advance();
  void send_round(Detour& detour);
  void resend(const Parked& parked, Node& node);

  [[nodiscard]] size_t index_of(uint16_t slot) const { return slot & (flights_.size() - 1); }

  Context& context_;
  Shards& shards_;
  Transport& transport_;
  std::vector<Ticket> tickets_;
  std::vector<uint32_t> free_tickets_;
  uint64_t tickets_issued_ = 0;
  uint64_t reroutes_ = 0;
  std::vector<Flight> flights_;
  std::map<size_t, Detour> detours_;
  std::deque<Parked> early_;
  net::Timer next_advance_;
  std::map<const Merger*, std::shared_ptr<Merger>> mergers_;
  // Expires with this object.
  std::shared_ptr<bool> life_ = std::make_shared<bool>();

  // The unit between `begin` and `commit`. Without a node it is written to `to_park_`.
  Route route_;
  std::optional<uint16_t> slot_;
  Node* node_ = nullptr;
  resp::Buffer* out_ = nullptr;
  size_t start_ = 0;
  resp::Buffer to_park_;
};

}  // namespace respite::upstream
