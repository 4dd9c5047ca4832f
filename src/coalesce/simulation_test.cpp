#include <gtest/gtest.h>

#include <cstdlib>
#include <deque>

#include "coalesce/sidecar_model_test.h"

// Apps on several sidecars read, recompute and delete a few keys, in an order that a seed decides.
// RESPITE_SEEDS=5000 explores more than the default number of orders.
namespace respite::coalesce::simulation {
namespace {

constexpr Duration kNetworkDelay = 2ms;
// A read may need several rounds, each with a read and two questions to Redis.
constexpr Duration kSlack = 25 * kNetworkDelay;

// Each `..._one_in` is a chance, and 0 is never.
struct Scenario {
  config::Cache cache{.wait = 100ms, .lease = 1s};
  Duration ttl = 400ms;
  Duration longest_recompute = 30ms;
  size_t delete_one_in = 0;
  size_t give_up_one_in = 0;
  size_t hang_up_one_in = 0;
  size_t crash_one_in = 0;
  size_t pipeline_one_in = 0;
  size_t mget_one_in = 0;
};

class Fleet {
 public:
  Fleet(Scenario scenario, unsigned seed) : scenario_(std::move(scenario)), world_(seed, kNetworkDelay) {}

  void run() {
    for (int i = 0; i < 3; ++i) start_pod();
    world_.run_for(3s);
    stopping_ = true;
    world_.run_for(3 * scenario_.cache.lease);
    for (const Sidecar& sidecar : sidecars) {
      if (sidecar.crashed) continue;
      EXPECT_EQ(sidecar.unanswered(), 0U);
      EXPECT_EQ(sidecar.leases.size(), 0U);
      EXPECT_EQ(sidecar.leases.next_deadline(), kNever);
    }
  }

  struct Row {
    int version = 0;
    // The version whose delete was the latest to be acknowledged.
    int floor = 0;
    int recomputing = 0;
    std::vector<Time> recomputes;
  };
  std::map<std::string, Row> rows = {{"a", {}}, {"b", {}}};
  std::deque<Sidecar> sidecars;
  std::map<const Sidecar*, std::vector<Time>> misses;
  int most_recomputing = 0;
  int hits = 0;

 private:
  void start_pod() {
    Sidecar& sidecar =
        sidecars.emplace_back(world_, redis_, scenario_.cache, std::to_string(sidecars.size()) + ".");
    for (int i = 0; i < 4; ++i) pause_then_act(sidecar, ++last_client_);
  }

  void pause_then_act(Sidecar& sidecar, ClientId client) {
    world_.after(world_.up_to(60ms), [=, this, &sidecar] { act(sidecar, client); });
  }

  void act(Sidecar& sidecar, ClientId client) {
    if (stopping_ || sidecar.crashed) return;
    const std::string key = world_.one_in(2) ? "a" : "b";
    if (world_.one_in(scenario_.crash_one_in)) {
      sidecar.crashed = true;
      start_pod();
    } else if (world_.one_in(scenario_.delete_one_in)) {
      sidecar.del(client, key, [=, this, &sidecar, version = ++rows[key].version] {
        rows[key].floor = std::max(rows[key].floor, version);
        pause_then_act(sidecar, client);
      });
    } else {
      read(sidecar, client,
           world_.one_in(scenario_.mget_one_in) ? std::vector<std::string>{"a", "b"} : std::vector{key});
    }
  }

  void read(Sidecar& sidecar, ClientId client, const std::vector<std::string>& keys) {
    auto behind = Sidecar::Behind::kNothing;
    if (world_.one_in(scenario_.pipeline_one_in)) {
      behind = world_.one_in(2) ? Sidecar::Behind::kStuckReply : Sidecar::Behind::kOwnWrite;
    }
    const bool leaves = world_.one_in(scenario_.hang_up_one_in);
    const std::array floors = {rows["a"].floor, rows["b"].floor};
    const auto on_reply = [=, this, &sidecar, sent = world_.now()](const std::vector<int>& versions) {
      const bool may_wait = behind == Sidecar::Behind::kNothing || scenario_.cache.recompute_rate;
      EXPECT_LE(world_.now() - sent, (may_wait ? Duration(scenario_.cache.wait) : Leases::kGrace) + kSlack);
      for (size_t i = 0; i < keys.size(); ++i) {
        if (versions[i] == kMiss) recompute(sidecar, client, keys[i]);
        if (versions[i] < 0) continue;
        ++hits;
        EXPECT_GE(versions[i], floors.at(keys[i] == "a" ? 0 : 1)) << "a value from before a delete came back";
      }
      if (!leaves) pause_then_act(sidecar, client);
    };
    sidecar.get(client, keys, on_reply, behind);
    if (!leaves) return;
    world_.after(world_.up_to(20ms), [=, this, &sidecar] {
      sidecar.hang_up(client);
      pause_then_act(sidecar, ++last_client_);
    });
  }

  // The client goes on reading meanwhile, and the fill may take another connection, as with a pool.
  void recompute(Sidecar& sidecar, ClientId client, const std::string& key) {
    Row& row = rows[key];
    misses[&sidecar].push_back(world_.now());
    row.recomputes.push_back(world_.now());
    if (world_.one_in(scenario_.give_up_one_in)) return;
    most_recomputing = std::max(most_recomputing, ++row.recomputing);
    world_.after(world_.up_to(scenario_.longest_recompute), [=, this, &sidecar, &row, version = row.version] {
      --row.recomputing;
      const ClientId pooled = world_.one_in(2) ? client : (client & ~3U) + world_.below(4);
      if (!sidecar.crashed) sidecar.set(pooled, key, version, scenario_.ttl);
    });
  }

  Scenario scenario_;
  World world_;
  Redis redis_{world_};
  ClientId last_client_ = 0;
  bool stopping_ = false;
};

void explore(const Scenario& scenario, const std::function<void(Fleet&)>& check) {
  const char* seeds = std::getenv("RESPITE_SEEDS");
  const unsigned count = seeds != nullptr ? std::stoul(seeds) : 15;
  for (unsigned seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Fleet fleet(scenario, seed);
    fleet.run();
    check(fleet);
  }
}

Scenario with_every_fault() {
  return {.longest_recompute = 400ms,
          .delete_one_in = 40,
          .give_up_one_in = 30,
          .hang_up_one_in = 20,
          .crash_one_in = 300,
          .pipeline_one_in = 8,
          .mget_one_in = 6};
}

TEST(Simulation, ACalmFleetRecomputesOncePerLifetime) {
  explore({}, [](Fleet& fleet) {
    EXPECT_EQ(fleet.most_recomputing, 1);
    for (const auto& [key, row] : fleet.rows) {
      ASSERT_GE(row.recomputes.size(), 5U);
      for (size_t i = 1; i < row.recomputes.size(); ++i)
        EXPECT_GE(row.recomputes[i] - row.recomputes[i - 1], 400ms);
    }
    for (const Sidecar& sidecar : fleet.sidecars) EXPECT_EQ(sidecar.counters.hold_timeouts, 0U);
  });
}

TEST(Simulation, RefreshesAreSingleAndHalfALifetimeApart) {
  for (const config::Duration refresh_before : {150ms, 5000ms}) {
    Scenario scenario;
    scenario.cache.refresh_before = refresh_before;
    explore(scenario, [](Fleet& fleet) {
      EXPECT_EQ(fleet.most_recomputing, 1);
      for (const auto& [key, row] : fleet.rows) {
        ASSERT_GE(row.recomputes.size(), 8U);
        for (size_t i = 1; i < row.recomputes.size(); ++i)
          EXPECT_GE(row.recomputes[i] - row.recomputes[i - 1], 200ms);
      }
      uint64_t fills_after_real_misses = 0;
      for (const Sidecar& sidecar : fleet.sidecars)
        fills_after_real_misses += sidecar.counters.refreshes[0][0];
      EXPECT_EQ(fills_after_real_misses, fleet.rows.size());
    });
  }
}

TEST(Simulation, NoFillOutlivesADelete) {
  explore({.delete_one_in = 10}, [](Fleet& fleet) { EXPECT_GT(fleet.hits, 100); });
}

TEST(Simulation, NoFaultBringsBackAnOldValueOrStrandsAReader) {
  Scenario scenario = with_every_fault();
  explore(scenario, [](Fleet& fleet) { EXPECT_FALSE(fleet.misses.empty()); });
  scenario.cache.refresh_before = 100ms;
  scenario.cache.stale_for = 100ms;
  explore(scenario, [](Fleet& fleet) { EXPECT_FALSE(fleet.misses.empty()); });
}

TEST(Simulation, NoSidecarExceedsTheRecomputeRate) {
  Scenario scenario = with_every_fault();
  scenario.cache.recompute_rate = 3;
  scenario.cache.refresh_before = 100ms;
  explore(scenario, [](Fleet& fleet) {
    for (const auto& [sidecar, times] : fleet.misses) {
      // The other key of an MGET may keep a miss back for as long as `wait`.
      for (size_t i = 3; i < times.size(); ++i) EXPECT_GE(times[i] - times[i - 3], 1s - 100ms - kSlack);
    }
  });
}

}  // namespace
}  // namespace respite::coalesce::simulation
