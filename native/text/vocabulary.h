#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sentishift::text {

// Strings end to end, in one allocation.
struct Strings {
  std::u16string units;
  std::vector<size_t> ends;

  size_t size() const { return ends.size(); }
  std::u16string_view operator[](size_t index) const {
    const size_t start = index == 0 ? 0 : ends[index - 1];
    return {units.data() + start, ends[index] - start};
  }
  void add(std::u16string_view string) {
    units += string;
    ends.push_back(units.size());
  }
};

// Numbers words from 0, in the order added.
class Vocabulary {
 public:
  static constexpr int32_t kMissing = -1;

  int32_t find(std::u16string_view word) const;

  // `find` in two steps, so that many words' cache misses overlap.
  struct Search {
    uint64_t key;  // Zero if `id` is known already.
    int32_t id;
  };
  Search start(std::u16string_view word) const;
  int32_t finish(const Search& search) const;

  // Returns the word's number, whether or not it is new.
  int32_t add(std::u16string_view word);
  const Strings& words() const { return words_; }

 private:
  struct Slot {
    uint64_t key = 0;
    int32_t id = kMissing;
  };

  size_t home_of(uint64_t key) const;
  size_t slot_of(std::u16string_view word, uint64_t key) const;

  Strings words_;
  std::vector<Slot> slots_ = std::vector<Slot>(1024);  // Open addressing, at most half full.
};

}  // namespace sentishift::text
