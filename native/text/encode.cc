#include "text/encode.h"

#include <algorithm>
#include <array>

#include "text/tokenizer.h"

namespace sentishift::text {

namespace {

// Calls `visit(term, whether it is one token with a meaning)`.
template <class Visit>
void for_each_term(std::u16string_view text, size_t order, const Visit& visit) {
  Tokenizer tokenizer(text);
  std::u16string run;
  size_t length = 0;
  for (Token token{}; tokenizer.next(token);) {
    visit(token.word, token.has_meaning);
    if (order == 1) continue;
    if (++length > order) run.erase(0, run.find(u' ') + 1);
    run += token.word;
    for (size_t start = 0; start + token.word.size() < run.size(); start = run.find(u' ', start) + 1) {
      visit(std::u16string_view(run).substr(start), false);
    }
    run += u' ';
  }
}

}  // namespace

Encoded encode(const Vocabulary& vocabulary, const Strings& texts, size_t order) {
  Encoded encoded{{}, {0}, std::vector<int32_t>(texts.size())};
  encoded.ids.reserve(texts.units.size() / 4);
  std::array<std::pair<Vocabulary::Search, bool>, 32> pending;
  for (size_t i = 0, count = 0; i < texts.size(); ++i) {
    const auto finish_pending = [&] {
      for (size_t p = 0; p < count; ++p) {
        const int32_t id = std::max(vocabulary.finish(pending[p].first), 0);
        encoded.ids.push_back(id);
        encoded.meaningful[i] += id > 0 && pending[p].second;
      }
      count = 0;
    };
    for_each_term(texts[i], order, [&](std::u16string_view term, bool has_meaning) {
      pending[count++] = {vocabulary.start(term), has_meaning};
      if (count == pending.size()) finish_pending();
    });
    finish_pending();
    encoded.offsets.push_back(static_cast<int32_t>(encoded.ids.size()));
  }
  return encoded;
}

WordCounts count_words(const Strings& texts, size_t order) {
  WordCounts result;
  for (size_t i = 0; i < texts.size(); ++i) {
    for_each_term(texts[i], order, [&](std::u16string_view term, bool) {
      const size_t id = result.vocabulary.add(term);
      if (id == result.counts.size()) result.counts.push_back(0);
      ++result.counts[id];
    });
  }
  return result;
}

}  // namespace sentishift::text
