#include "local/store.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <string>

namespace respite::local {
namespace {

using namespace std::chrono_literals;

constexpr Instant kNow{1h};
constexpr size_t kLimit = 256 * 1024;

// Reads as the mirror does, and says whether it was a hit.
bool read_through(Store& store, const std::string& key, size_t size = 1000) {
  if (store.read({0, key}, kNow) != nullptr) return true;
  if (store.would_admit({0, key}, size, kNow))
    store.insert({0, key}, std::string(size, 'v'), kNow + 1s, 0, kNow);
  return false;
}

int hits_in_round(Store& store, const std::string& family, int keys) {
  int hits = 0;
  for (int key = 0; key < keys; ++key) hits += read_through(store, family + std::to_string(key)) ? 1 : 0;
  return hits;
}

TEST(Store, ACopyIsUsableStrictlyBeforeItExpires) {
  Store store(kLimit);
  store.insert({0, "k"}, "v", kNow + 1s, 7, kNow);
  EXPECT_EQ(store.read({0, "k"}, kNow + 1s - 1ns)->generation(), 7U);
  EXPECT_EQ(store.read({0, "k"}, kNow + 1s), nullptr);
  EXPECT_EQ(store.peek({0, "k"}, kNow + 1s), nullptr);
}

TEST(Store, AScanDisplacesNothing) {
  Store store(kLimit);
  for (int round = 0; round < 4; ++round) hits_in_round(store, "hot", 200);
  hits_in_round(store, "scan", 2000);
  EXPECT_EQ(hits_in_round(store, "hot", 200), 200);
}

TEST(Store, NewFavouritesReplaceOldOnes) {
  Store store(kLimit);
  for (int round = 0; round < 200; ++round) hits_in_round(store, "old", 250);
  for (int round = 0; round < 80; ++round) hits_in_round(store, "new", 200);
  EXPECT_EQ(hits_in_round(store, "new", 200), 200);
}

TEST(Store, AHugeValueIsNotKept) {
  for (const size_t limit : {size_t{0}, size_t{100}, kLimit}) {
    Store store(limit);
    for (int read = 0; read < 100; ++read) EXPECT_FALSE(read_through(store, "k", limit / 2));
  }
}

TEST(Store, HoldsOnlyTheLatestValuesAndStaysWithinItsLimit) {
  Store store(kLimit);
  const size_t empty = store.bytes();
  std::map<std::pair<std::string, int>, std::string> latest;
  std::mt19937 random(1);
  for (int step = 0; step < 20'000; ++step) {
    const std::string key = std::to_string(random() % 300);
    const int db = static_cast<int>(random() % 2);
    if (random() % 8 == 0) {
      store.erase(key);
      latest.erase({key, 0});
      latest.erase({key, 1});
    } else if (random() % 2 == 0) {
      const std::string& value = latest[{key, db}] = std::to_string(step) + std::string(random() % 4000, 'v');
      store.insert({db, key}, value, kNow + 1s, 0, kNow);
      ASSERT_NE(store.peek({db, key}, kNow), nullptr);
    } else if (const Entry* entry = store.read({db, key}, kNow)) {
      ASSERT_EQ(entry->value(), (latest[{key, db}]));
    }
    ASSERT_LE(store.bytes(), kLimit);
  }
  store.clear();
  EXPECT_EQ(store.bytes(), empty);
}

}  // namespace
}  // namespace respite::local
