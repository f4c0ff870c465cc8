#pragma once

#include "text/vocabulary.h"

namespace sentishift::text {

// A ragged batch of token ids. A word that the vocabulary lacks has id 0.
struct Encoded {
  std::vector<int32_t> ids, offsets;
  std::vector<int32_t> meaningful;  // For each text, how many of its tokens are known and have a meaning.
};

Encoded encode(const Vocabulary& vocabulary, const Strings& texts);

struct WordCounts {
  Vocabulary vocabulary;
  std::vector<int32_t> counts;
};

WordCounts count_words(const Strings& texts);

}  // namespace sentishift::text
