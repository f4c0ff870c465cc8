#pragma once

#include "ops/contract.h"

namespace sentishift {

// y[t] = table[ids[t]]
struct Embedding {
  static constexpr const char* kName = "embedding";
  In table;
  Indices ids;
  Out y;

  template <class Visit>
  void fields(Visit&& visit) {
    visit("table", table), visit("ids", ids), visit("y", y);
  }
  void check() const {
    require_below("ids", ids, table.rows);
    require_shape("y", y, ids.count, table.cols);
  }
};

// dtable[r] = the sum of dy[t] over every t with ids[t] = r
struct EmbeddingBackward {
  static constexpr const char* kName = "embeddingBackward";
  In dy;
  Indices ids;
  Out dtable;

  template <class Visit>
  void fields(Visit&& visit) {
    visit("dy", dy), visit("ids", ids), visit("dtable", dtable);
  }
  void check() const {
    require_below("ids", ids, dtable.rows);
    require_shape("dy", dy, ids.count, dtable.cols);
  }
};

}  // namespace sentishift
