#include "command/table.h"

#include <algorithm>

#include "command/description.h"
#include "command/facts.h"
#include "resp/writer.h"

namespace respite::command {
namespace {

// A server with every common module has about 700 commands and subcommands.
constexpr size_t kMaxEntries = 4096;
constexpr size_t kSlots = 2 * kMaxEntries;
constexpr size_t kSubcommandsColumn = 9;
constexpr size_t kMaxQuotedName = 64;

// Unlike an option, a name does not end at a NUL.
bool is_name(std::string_view word, std::string_view lowercase) {
  return word.size() == lowercase.size() && resp::is_word(word, lowercase);
}

// "CONFIG  SET" becomes "config|set".
std::string name_in_table(std::string_view written) {
  std::string name;
  for (const char c : written) {
    if (c != ' ') {
      name += resp::to_lower(c);
    } else if (!name.empty() && name.back() != '|') {
      name += '|';
    }
  }
  if (name.ends_with('|')) name.pop_back();
  return name;
}

std::string name_as_written(std::string name) {
  for (char& c : name) {
    if (c == '|') c = ' ';
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return name;
}

}  // namespace

Table::Table(std::span<const std::string> allow) : slots_(kSlots) {
  for (const std::string& written : allow) allow_.push_back(name_in_table(written));
  reset();
}

Table::~Table() = default;

size_t Table::slot_of(std::string_view name) const {
  size_t hash = 0;
  for (const char c : name) hash = hash * 31 + (static_cast<unsigned char>(c) | 0x20U);
  size_t slot = hash % kSlots;
  while (slots_[slot] != nullptr && !is_name(name, slots_[slot]->spec.name)) slot = (slot + 1) % kSlots;
  return slot;
}

const Spec* Table::find(resp::Args args) const {
  const Entry* entry = slots_[slot_of(args[0])];
  if (entry == nullptr || !entry->known) return nullptr;
  if (entry->subcommands.empty() || args.size() == 1) return &entry->spec;
  for (const Entry* each : entry->subcommands) {
    const std::string_view word = std::string_view(each->spec.name).substr(args[0].size() + 1);
    if (each->known && is_name(args[1], word)) return &each->spec;
  }
  return nullptr;
}

// Finds or adds the entry, and makes it and its container known. Null if the table is full.
Table::Entry* Table::entry_for(std::string_view name) {
  const size_t bar = name.find('|');
  Entry* container = nullptr;
  Entry* entry = nullptr;
  if (bar == std::string_view::npos) {
    entry = slots_[slot_of(name)];
  } else {
    container = entry_for(name.substr(0, bar));
    if (container == nullptr) return nullptr;
    for (Entry* each : container->subcommands) {
      if (each->spec.name == name) entry = each;
    }
  }
  if (entry == nullptr) {
    if (entries_.size() == kMaxEntries) return nullptr;
    entry = &entries_.emplace_back();
    entry->spec.name = name;
    entry->spec.index = static_cast<uint32_t>(entries_.size() - 1);
    entry->spec.arity = -2;
    if (container == nullptr) {
      slots_[slot_of(name)] = entry;
    } else {
      entry->spec.words = 2;
      container->subcommands.push_back(entry);
    }
  }
  entry->known = true;
  return entry;
}

void Table::reset() {
  for (Entry& entry : entries_) entry.known = false;
  for (const Fact& fact : facts()) {
    if (fact.arity != 0) describe(entry_for(fact.name)->spec, fact);
  }
}

bool Table::load(resp::Value commands) {
  if (commands[0][0].text().empty()) return false;
  reset();
  for (const resp::Value row : commands) {
    learn(row);
    for (const resp::Value subcommand : row[kSubcommandsColumn]) learn(subcommand);
  }
  apply_allow();
  ++loads_;
  return true;
}

void Table::learn(resp::Value description) {
  const std::string name = resp::to_lower(description[0].text());
  if (name.empty()) return;
  if (Entry* entry = entry_for(name)) describe(entry->spec, description);
}

// Only ever follows the upstream's list, so that an allowed command has its keys prefixed.
void Table::apply_allow() {
  const auto let_through = [](Spec& spec) {
    if (spec.handling == Handling::kRefused && !spec.never_allowed) spec.handling = Handling::kForward;
  };
  for (const std::string& name : allow_) {
    const std::vector<const Spec*> listed = specs();
    const bool is_listed = std::ranges::any_of(listed, [&](const Spec* spec) { return spec->name == name; });
    // "GET K" must not turn GET into a command with subcommands.
    const Entry* first_word = slots_[slot_of(name.substr(0, name.find('|')))];
    if (!is_listed && first_word != nullptr && first_word->known && first_word->subcommands.empty()) continue;
    Entry* entry = entry_for(name);
    if (entry == nullptr) continue;
    if (!is_listed)
      describe(entry->spec, Fact{.handling = Handling::kRefused, .never_allowed = !can_be_allowed(name)});
    let_through(entry->spec);
    for (Entry* each : entry->subcommands) let_through(each->spec);
  }
}

std::vector<const Spec*> Table::specs() const {
  std::vector<const Spec*> known;
  for (const Entry& entry : entries_) {
    if (entry.known) known.push_back(&entry.spec);
  }
  std::ranges::sort(known, {}, &Spec::name);
  return known;
}

// Clients probe for optional commands, and recognise Redis's "unknown command" and "unknown subcommand".
std::string Table::unknown_error(resp::Args args) const {
  if (!loaded()) {
    return resp::error_frame("ERR respite: upstream has not answered COMMAND yet; the command was not sent");
  }
  const bool is_subcommand = find(args.first(1)) != nullptr;
  return resp::error_frame(std::string("ERR respite: unknown ") +
                           (is_subcommand ? "subcommand '" : "command '") +
                           std::string(args[is_subcommand ? 1 : 0].substr(0, kMaxQuotedName)) +
                           "'; list it under 'allow' to send it as it is");
}

std::string arity_error(const Spec& spec) {
  return resp::error_frame("ERR wrong number of arguments for '" + spec.name + "' command");
}

std::string refusal_error(const Spec& spec) {
  return resp::error_frame(
      "ERR respite: " + name_as_written(spec.name) +
      (spec.never_allowed
           ? " cannot work on a connection that clients share, even under 'allow'; send it straight to Redis"
           : " reaches past this environment; list it under 'allow' to let it through"));
}

bool can_be_allowed(std::string_view name) {
  const Fact* fact = find_fact(name_in_table(name));
  return fact == nullptr || !fact->never_allowed;
}

}  // namespace respite::command
