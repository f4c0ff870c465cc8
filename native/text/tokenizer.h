#pragma once

#include <string_view>

#include "text/unicode.h"

namespace sentishift::text {

struct Token {
  std::u16string_view word;  // The folded form that vocabularies hold. Valid until the next token.
  size_t start, end;         // In UTF-16 units of the text.
  bool has_meaning;          // A word, an ideograph, an emoji or a smiley; not a number or punctuation.
};

// Splits English into words and Chinese into characters, in one pass. docs/text.md gives the rules.
class Tokenizer {
 public:
  explicit Tokenizer(std::u16string_view text) : text_(text) {}

  bool next(Token& token);

 private:
  // A longer word is one token, named by its beginning.
  static constexpr size_t kLongestWord = 48;

  struct Read : Char {
    size_t end;
  };

  Read read(size_t at) const;
  bool ends_word(size_t at) const;
  size_t match_ending(size_t at, std::u16string_view ending) const;
  void append(char32_t code);
  bool take_ending(std::u16string_view ending);
  bool take_word();
  bool take_smiley(const Read& eyes);
  void take_punctuation(const Read& first);
  void take_emoji(const Read& first);

  const std::u16string_view text_;
  size_t at_ = 0;
  char16_t word_[kLongestWord + 1];
  size_t size_ = 0;
};

}  // namespace sentishift::text
