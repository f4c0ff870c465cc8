#include "text/encode.h"

#include <algorithm>

#include "text/tokenizer.h"

namespace sentishift::text {

Encoded encode(const Vocabulary& vocabulary, const Strings& texts) {
  Encoded encoded{{}, {0}, std::vector<int32_t>(texts.size())};
  encoded.ids.reserve(texts.units.size() / 4);
  for (size_t i = 0; i < texts.size(); ++i) {
    Tokenizer tokenizer(texts[i]);
    for (Token token{}; tokenizer.next(token);) {
      const int32_t id = std::max(vocabulary.find(token.word), 0);
      encoded.ids.push_back(id);
      encoded.meaningful[i] += id > 0 && token.has_meaning;
    }
    encoded.offsets.push_back(static_cast<int32_t>(encoded.ids.size()));
  }
  return encoded;
}

WordCounts count_words(const Strings& texts) {
  WordCounts result;
  for (size_t i = 0; i < texts.size(); ++i) {
    Tokenizer tokenizer(texts[i]);
    for (Token token{}; tokenizer.next(token);) {
      const size_t id = result.vocabulary.add(token.word);
      if (id == result.counts.size()) result.counts.push_back(0);
      ++result.counts[id];
    }
  }
  return result;
}

}  // namespace sentishift::text
