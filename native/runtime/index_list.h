#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "ops/contract.h"

namespace sentishift {

// Owns the values behind an `Indices` operand. They are kept on the host, where contracts and plans need
// them.
class IndexList {
 public:
  explicit IndexList(std::vector<int32_t> values) : values_(std::move(values)) {
    int32_t min = 0;
    int32_t max = -1;
    for (const int32_t value : values_) {
      min = std::min(min, value);
      max = std::max(max, value);
    }
    require(min >= 0, "indices", "no negative value", min);
    const bool ascending = std::is_sorted(values_.begin(), values_.end());
    const bool strictly = ascending && std::adjacent_find(values_.begin(), values_.end()) == values_.end();
    view_ = {values_.data(), static_cast<int64_t>(values_.size()), max, true, ascending, strictly};
  }
  IndexList(const IndexList&) = delete;
  IndexList& operator=(const IndexList&) = delete;

  template <class Operand>
  Operand as() const {
    Operand operand{};
    static_cast<Indices&>(operand) = view_;
    return operand;
  }

 private:
  std::vector<int32_t> values_;
  Indices view_{};
};

}  // namespace sentishift
