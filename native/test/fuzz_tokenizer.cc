// A libFuzzer target. Any UTF-16 must give tokens whose spans rise, and ids that agree with them.
#include <cstdlib>
#include <cstring>

#include "text/encode.h"
#include "text/tokenizer.h"

using namespace sentishift::text;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // Of exactly this size, so that a read past its end is seen. Text is mostly ASCII, so an odd size means
  // bytes.
  std::vector<char16_t> units(data, data + (size % 2 == 0 ? size / 2 : size));
  if (size % 2 == 0 && size > 0) std::memcpy(units.data(), data, size);
  const std::u16string_view text(units.data(), units.size());

  Tokenizer tokenizer(text);
  size_t end = 0, count = 0;
  for (Token token{}; tokenizer.next(token); end = token.end, ++count) {
    if (token.start < end || token.end <= token.start || token.end > text.size() || token.word.empty())
      std::abort();
    if (token.word.find_first_of(u" \n") != std::u16string_view::npos) std::abort();
  }

  Strings texts;
  texts.add(text);
  const WordCounts counted = count_words(texts, 3);
  if (encode(counted.vocabulary, texts).ids.size() != count) std::abort();
  return 0;
}
