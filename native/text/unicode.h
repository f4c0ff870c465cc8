#pragma once

#include <cstdint>

namespace sentishift::text {

// kSilent characters (joiners, accents, skin tones, byte-order marks) belong to their neighbour and say
// nothing.
enum CharKind : uint8_t { kSpace, kSilent, kLetter, kDigit, kIdeograph, kEmoji, kPunctuation };

struct Char {
  char32_t folded;  // In lower case, with no width, font or Latin accent, and with plain quotes and dashes.
  CharKind kind;    // Of the folded character.
};

Char look_up(char32_t code);

}  // namespace sentishift::text
