#include "resp/inline_command.h"

#include <string>
#include <vector>

extern "C" {
#include <hiredis/sds.h>
}

namespace respite::resp {

std::optional<OwnedArgs> split_inline(std::string_view line) {
  int count = 0;
  sds* split = sdssplitargs(std::string(line).c_str(), &count);
  if (split == nullptr) return std::nullopt;
  std::vector<std::string_view> words;
  for (sds word : std::span(split, static_cast<size_t>(count))) words.emplace_back(word, sdslen(word));
  OwnedArgs owned(words);
  sdsfreesplitres(split, count);
  return owned;
}

}  // namespace respite::resp
