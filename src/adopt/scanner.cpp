#include "adopt/scanner.h"

#include <algorithm>

namespace respite::adopt {

std::vector<std::string> Scanner::next_page() {
  std::vector<std::string> names;
  link_.send_to_shard(shard_, {"SCAN", cursor_, "MATCH", selection_.scan_glob(), "COUNT", "1000"},
                      [&](resp::Value reply) {
                        cursor_ = reply[0].text();
                        if (cursor_ == "0") ++shard_;
                        for (const resp::Value key : reply[1]) {
                          if (const auto name = selection_.name_of(key.text())) names.emplace_back(*name);
                          if (selection_.is_stranded(key.text())) ++stranded_;
                        }
                      });
  link_.wait();
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace respite::adopt
