#include "text/vocabulary.h"

namespace sentishift::text {

// FNV-1a, with the high bits folded into the low ones that choose the slot.
uint32_t Vocabulary::hash(std::u16string_view word) {
  uint32_t value = 2166136261U;
  for (const char16_t unit : word) value = (value ^ unit) * 16777619U;
  return value ^ (value >> 15);
}

size_t Vocabulary::slot_of(std::u16string_view word, uint32_t hash) const {
  const size_t mask = slots_.size() - 1;
  size_t at = hash & mask;
  while (slots_[at].id != kMissing && (slots_[at].hash != hash || words_[slots_[at].id] != word))
    at = (at + 1) & mask;
  return at;
}

int32_t Vocabulary::add(std::u16string_view word) {
  if (2 * words_.size() >= slots_.size()) {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.id != kMissing) slots_[slot_of(words_[slot.id], slot.hash)] = slot;
    }
  }
  const uint32_t word_hash = hash(word);
  Slot& slot = slots_[slot_of(word, word_hash)];
  if (slot.id == kMissing) {
    slot = {word_hash, static_cast<int32_t>(words_.size())};
    words_.add(word);
  }
  return slot.id;
}

}  // namespace sentishift::text
