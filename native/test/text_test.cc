// What must hold for any UTF-16 at all. The rules for real text are tested from TypeScript.
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "text/encode.h"
#include "text/tokenizer.h"

namespace sentishift::text {
namespace {

bool is_high(char16_t unit) { return (unit & 0xfc00) == 0xd800; }
bool is_low(char16_t unit) { return (unit & 0xfc00) == 0xdc00; }

bool splits_pair(std::u16string_view text, size_t at) {
  return at > 0 && at < text.size() && is_high(text[at - 1]) && is_low(text[at]);
}

// Any units, mixed with the pieces that the rules turn on, which chance alone would rarely bring together.
Strings random_texts(size_t count) {
  const std::u16string pieces[] = {u" ",
                                   u"n",
                                   u"N",
                                   u"'",
                                   u"’",
                                   u"t",
                                   u"n't",
                                   u"'s",
                                   u"'ll",
                                   u"a",
                                   u"ooo",
                                   u"7",
                                   u".",
                                   u",",
                                   u":",
                                   u";",
                                   u"-",
                                   u")",
                                   u"!",
                                   u"好",
                                   u"Ｎ",
                                   u"\u0301",
                                   u"\u200d",
                                   u"\ufe0f",
                                   u"\ufeff",
                                   u"👍",
                                   u"\U0001f3fd",
                                   u"\U0001f1e8",
                                   u"𝐧",
                                   u"𐐀",
                                   u"𠀀",
                                   {u'\0'},
                                   {char16_t{0xd83d}},
                                   {char16_t{0xdc4d}},
                                   u"abcdefghijklmnopqrstuvwxyzabcdefghijklmopqrstuv"};
  std::mt19937 engine(1);
  const auto unit = [&](unsigned first, unsigned span) {
    return static_cast<char16_t>(first + engine() % span);
  };
  Strings texts;
  while (texts.size() < count) {
    std::u16string text;
    for (size_t left = engine() % 24; left > 0; --left) {
      const size_t choice = engine() % 8;
      if (choice == 0) {
        text += unit(0, 0x10000);
      } else if (choice == 1) {
        text += {unit(0xd800, 0x48), unit(0xdc00, 0x400)};
      } else {
        text += pieces[engine() % std::size(pieces)];
      }
    }
    texts.add(text);
  }
  return texts;
}

TEST(Tokenizer, GivesRisingSpansOfWholeCharactersAndNoEmptyWord) {
  const Strings texts = random_texts(30'000);
  for (size_t i = 0; i < texts.size(); ++i) {
    // A copy with no slack, so that AddressSanitizer sees a read past the end.
    const std::vector<char16_t> units(texts[i].begin(), texts[i].end());
    const std::u16string_view text(units.data(), units.size());
    const auto shown = [&] { return testing::PrintToString(std::u16string(text)); };
    std::u16string skipped;
    size_t end = 0;
    Tokenizer tokenizer(text);
    for (Token token{}; tokenizer.next(token); end = token.end) {
      ASSERT_TRUE(end <= token.start && token.start < token.end && token.end <= text.size()) << shown();
      ASSERT_FALSE(splits_pair(text, token.start) || splits_pair(text, token.end)) << shown();
      ASSERT_FALSE(token.word.empty()) << shown();
      // Words go to JSON in a model file, which cannot hold half a pair.
      for (size_t at = 0; at < token.word.size(); ++at) {
        ASSERT_EQ(is_high(token.word[at]), splits_pair(token.word, at + 1)) << shown();
        ASSERT_EQ(is_low(token.word[at]), splits_pair(token.word, at)) << shown();
      }
      skipped += text.substr(end, token.start - end);
    }
    skipped += text.substr(end);
    ASSERT_EQ(skipped.find_first_of(u"ant7.!'好"), std::u16string::npos) << shown();
  }
}

TEST(Vocabulary, NumbersWordsAsAMapWouldWhileItGrows) {
  const Strings words = random_texts(10'000);
  Vocabulary vocabulary;
  std::map<std::u16string_view, int32_t> ids;
  for (size_t i = 0; i < words.size(); ++i) {
    const auto [entry, is_new] = ids.emplace(words[i], static_cast<int32_t>(ids.size()));
    ASSERT_EQ(vocabulary.find(words[i]), is_new ? Vocabulary::kMissing : entry->second);
    ASSERT_EQ(vocabulary.add(words[i]), entry->second);
  }
  ASSERT_EQ(vocabulary.words().size(), ids.size());
  for (const auto& [word, id] : ids) {
    ASSERT_EQ(vocabulary.find(word), id);
    ASSERT_TRUE(vocabulary.words()[id] == word);
  }
}

TEST(Encode, GivesEachTextItsOwnTokensAndZeroForUnknownWords) {
  const Strings texts = random_texts(2000);
  const WordCounts known = count_words(random_texts(1000));
  Encoded expected{{}, {0}, {}};
  std::vector<int32_t> counts(known.vocabulary.words().size());
  for (size_t i = 0; i < texts.size(); ++i) {
    int32_t& meaningful = expected.meaningful.emplace_back();
    Tokenizer tokenizer(texts[i]);
    for (Token token{}; tokenizer.next(token);) {
      const int32_t id = known.vocabulary.find(token.word);
      if (i < 1000) ++counts.at(id);
      expected.ids.push_back(id == Vocabulary::kMissing ? 0 : id);
      if (id > 0 && token.has_meaning) ++meaningful;
    }
    expected.offsets.push_back(static_cast<int32_t>(expected.ids.size()));
  }
  const Encoded encoded = encode(known.vocabulary, texts);
  EXPECT_EQ(known.counts, counts);
  EXPECT_EQ(encoded.ids, expected.ids);
  EXPECT_EQ(encoded.offsets, expected.offsets);
  EXPECT_EQ(encoded.meaningful, expected.meaningful);
}

}  // namespace
}  // namespace sentishift::text
