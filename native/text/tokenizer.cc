#include "text/tokenizer.h"

#include <algorithm>
#include <array>

namespace sentishift::text {
namespace {

using namespace std::string_view_literals;

constexpr std::u16string_view kNot = u"n't";
constexpr std::u16string_view kClitics[] = {u"'s"sv, u"'re"sv, u"'ve"sv, u"'ll"sv, u"'d"sv, u"'m"sv};
constexpr char32_t kJoiner = 0x200d;

const std::array<Char, 128> kAscii = [] {
  std::array<Char, 128> chars{};
  for (char32_t code = 0; code < chars.size(); ++code) chars[code] = look_up(code);
  return chars;
}();

bool is_flag_half(char32_t code) { return 0x1f1e6 <= code && code <= 0x1f1ff; }

}  // namespace

// Past the end there are spaces. Half a surrogate pair is punctuation.
inline Tokenizer::Read Tokenizer::read(size_t at) const {
  if (at >= text_.size()) return {{U' ', kSpace}, at};
  const char32_t unit = text_[at];
  if (unit < kAscii.size()) return {kAscii[unit], at + 1};
  if (0x4e00 <= unit && unit <= 0x9fff) return {{unit, kIdeograph}, at + 1};
  if ((unit & 0xf800) != 0xd800) return {look_up(unit), at + 1};
  if (unit >= 0xdc00 || at + 1 == text_.size() || (text_[at + 1] & 0xfc00) != 0xdc00) {
    return {{0xfffd, kPunctuation}, at + 1};
  }
  return {look_up(0x10000 + ((unit & 0x3ff) << 10) + (text_[at + 1] & 0x3ff)), at + 2};
}

bool Tokenizer::ends_word(size_t at) const {
  const CharKind kind = read(at).kind;
  return kind != kLetter && kind != kDigit;
}

// Where `ending` stops, if it stands at `at` and ends a word; otherwise 0.
size_t Tokenizer::match_ending(size_t at, std::u16string_view ending) const {
  for (const char32_t expected : ending) {
    const Read next = read(at);
    if (next.folded != expected) return 0;
    at = next.end;
  }
  return ends_word(at) ? at : 0;
}

inline void Tokenizer::append(char32_t code) {
  if (size_ >= kLongestWord) return;
  if (code > 0xffff) {
    word_[size_++] = static_cast<char16_t>(0xd7c0 + (code >> 10));
    code = 0xdc00 + (code & 0x3ff);
  }
  word_[size_++] = static_cast<char16_t>(code);
}

bool Tokenizer::take_ending(std::u16string_view ending) {
  const size_t end = match_ending(at_, ending);
  if (end == 0) return false;
  size_ = ending.copy(word_, ending.size());
  at_ = end;
  return true;
}

// Returns whether the word has a letter.
bool Tokenizer::take_word() {
  bool has_letter = false;
  char32_t last = 0, before_last = 0;
  size_t last_start = at_;
  for (Read next = read(at_);; next = read(at_)) {
    if (next.kind == kLetter) {
      has_letter = true;
      // "soooo" and "sooo" are both "soo".
      if (next.folded != last || next.folded != before_last) append(next.folded);
    } else if (next.kind == kDigit) {
      append(next.folded);
    } else if (next.kind == kSilent) {
      at_ = next.end;
      continue;
    } else if (next.folded == U'\'' && size_ > 1 && word_[size_ - 1] == u'n' &&
               match_ending(last_start, kNot)) {
      at_ = last_start;
      --size_;
      return has_letter;
    } else if (next.kind == kPunctuation && (text_[at_] == u'.' || text_[at_] == u',') && !has_letter &&
               read(next.end).kind == kDigit) {
      append(next.folded);
    } else {
      return has_letter;
    }
    before_last = last;
    last = next.folded;
    last_start = at_;
    at_ = next.end;
  }
}

bool Tokenizer::take_smiley(const Read& eyes) {
  if (eyes.folded != U':' && eyes.folded != U';') return false;
  Read mouth = read(eyes.end);
  if (mouth.folded == U'-') mouth = read(mouth.end);
  if ((mouth.folded != U')' && mouth.folded != U'(') || !ends_word(mouth.end)) return false;
  append(eyes.folded);
  append(mouth.folded);
  at_ = mouth.end;
  return true;
}

// A run of one mark is a token, and any run of two or more is the same token.
void Tokenizer::take_punctuation(const Read& first) {
  append(first.folded);
  at_ = first.end;
  for (Read next = read(at_); next.folded == first.folded; next = read(at_)) {
    if (at_ == first.end) append(first.folded);
    at_ = next.end;
  }
}

// A joined sequence is named by its first emoji, so that skin tone and gender do not split its counts.
void Tokenizer::take_emoji(const Read& first) {
  append(first.folded);
  at_ = first.end;
  Read next = read(at_);
  if (is_flag_half(first.folded) && is_flag_half(next.folded)) {
    append(next.folded);
    at_ = next.end;
    return;
  }
  for (bool joined = false; next.kind == kSilent || (joined && next.kind == kEmoji); next = read(at_)) {
    joined = next.folded == kJoiner;
    at_ = next.end;
  }
}

bool Tokenizer::next(Token& token) {
  Read first = read(at_);
  for (; first.kind == kSpace || first.kind == kSilent; first = read(at_)) {
    if (at_ == text_.size()) return false;
    at_ = first.end;
  }
  token.start = at_;
  token.has_meaning = true;
  size_ = 0;
  if (first.kind == kLetter || first.kind == kDigit) {
    if (first.folded != U'n' || !take_ending(kNot)) token.has_meaning = take_word();
  } else if (first.kind == kIdeograph) {
    append(first.folded);
    at_ = first.end;
  } else if (first.kind == kEmoji) {
    take_emoji(first);
  } else if (!take_smiley(first)) {
    token.has_meaning = false;
    const auto takes = [&](std::u16string_view clitic) { return take_ending(clitic); };
    if (first.folded != U'\'' || std::none_of(std::begin(kClitics), std::end(kClitics), takes))
      take_punctuation(first);
  }
  token.end = at_;
  token.word = {word_, size_};
  return true;
}

}  // namespace sentishift::text
