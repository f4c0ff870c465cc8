#include "text/vocabulary.h"

namespace sentishift::text {
namespace {

constexpr uint64_t kHashed = uint64_t{1} << 63;

// Most words fit in their key: up to eight ASCII characters, or one of any kind. Finding those reads one
// cache line. Any other word's key is its FNV-1a hash, and the word itself must be compared too.
uint64_t key_of(std::u16string_view word) {
  if (word.size() == 1) return word[0] | uint64_t{9} << 56;
  if (word.size() <= 8) {
    uint64_t key = 0;
    char16_t all_bits = 0;
    for (const char16_t unit : word) {
      key = key << 7 | unit;
      all_bits |= unit;
    }
    if (all_bits < 128) return key | uint64_t{word.size()} << 56;
  }
  uint64_t hash = 0xcbf29ce484222325U;
  for (const char16_t unit : word) hash = (hash ^ unit) * 0x100000001b3U;
  return hash | kHashed;
}

}  // namespace

size_t Vocabulary::home_of(uint64_t key) const {
  return ((key ^ key >> 32) * 0x9e3779b97f4a7c15U) >> 32 & (slots_.size() - 1);
}

size_t Vocabulary::slot_of(std::u16string_view word, uint64_t key) const {
  const size_t mask = slots_.size() - 1;
  for (size_t at = home_of(key);; ++at) {
    const Slot& slot = slots_[at & mask];
    if (slot.id == kMissing || (slot.key == key && (key < kHashed || words_[slot.id] == word)))
      return at & mask;
  }
}

int32_t Vocabulary::find(std::u16string_view word) const { return slots_[slot_of(word, key_of(word))].id; }

Vocabulary::Search Vocabulary::start(std::u16string_view word) const {
  const uint64_t key = key_of(word);
  if (key == 0 || key >= kHashed) return {0, slots_[slot_of(word, key)].id};
  __builtin_prefetch(&slots_[home_of(key)]);
  return {key, kMissing};
}

int32_t Vocabulary::finish(const Search& search) const {
  return search.key == 0 ? search.id : slots_[slot_of({}, search.key)].id;
}

int32_t Vocabulary::add(std::u16string_view word) {
  if (2 * words_.size() >= slots_.size()) {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.id != kMissing) slots_[slot_of(words_[slot.id], slot.key)] = slot;
    }
  }
  const uint64_t key = key_of(word);
  Slot& slot = slots_[slot_of(word, key)];
  if (slot.id == kMissing) {
    slot = {key, static_cast<int32_t>(words_.size())};
    words_.add(word);
  }
  return slot.id;
}

}  // namespace sentishift::text
