#pragma once

#include <cstddef>
#include <list>
#include <string>
#include <string_view>
#include <unordered_map>

namespace respite::coalesce {

// Storage for a longer name is not kept for the next one.
inline constexpr size_t kLongestKeptName = 4096;

// A map by name that knows its oldest entry, so that its owner can bound it. Entries keep their addresses.
// An insertion reuses the storage of the last erased entry, so a full table turns over without allocating.
template <typename Value>
class Table {
 public:
  struct Entry : Value {
    std::string name;
  };

  [[nodiscard]] size_t size() const { return index_.size(); }
  [[nodiscard]] bool empty() const { return index_.empty(); }

  [[nodiscard]] Entry* find(std::string_view name) {
    const auto found = index_.find(name);
    return found == index_.end() ? nullptr : &*found->second;
  }

  // `name` must be new. The entry is the youngest.
  Entry& insert(std::string_view name) {
    if (spare_.empty()) spare_.emplace_back();
    const auto entry = spare_.begin();
    entries_.splice(entries_.end(), spare_);
    entry->name.assign(name);
    if (spare_node_.empty()) {
      index_.emplace(entry->name, entry);
    } else {
      spare_node_.key() = entry->name;
      spare_node_.mapped() = entry;
      index_.insert(std::move(spare_node_));
      spare_node_ = {};
    }
    return *entry;
  }

  void erase(Entry& entry) {
    spare_node_ = index_.extract(entry.name);
    static_cast<Value&>(entry) = Value();
    if (entry.name.capacity() > kLongestKeptName) std::string().swap(entry.name);
    spare_.clear();
    spare_.splice(spare_.end(), entries_, spare_node_.mapped());
  }

  void make_youngest(const Entry& entry) { entries_.splice(entries_.end(), entries_, index_.at(entry.name)); }

  // Oldest first.
  [[nodiscard]] auto begin() { return entries_.begin(); }
  [[nodiscard]] auto end() { return entries_.end(); }
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

 private:
  using Index = std::unordered_map<std::string_view, typename std::list<Entry>::iterator>;

  std::list<Entry> entries_;
  Index index_;
  std::list<Entry> spare_;
  typename Index::node_type spare_node_;
};

// Joins a database and a key into one name for a table.
class KeyName {
 public:
  // The result lasts until the next call.
  std::string_view of(int db, std::string_view key) {
    if (text_.capacity() > kLongestKeptName) std::string().swap(text_);
    text_.assign(reinterpret_cast<const char*>(&db), sizeof db);
    return text_.append(key);
  }
  static std::string_view key_in(std::string_view name) { return name.substr(sizeof(int)); }

 private:
  std::string text_;
};

}  // namespace respite::coalesce
