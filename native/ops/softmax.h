#pragma once

#include "ops/contract.h"

namespace sentishift {

// Row by row.
struct Softmax {
  static constexpr const char* kName = "softmax";
  In logits;
  Out y;

  template <class Visit>
  void fields(Visit&& visit) {
    visit("logits", logits), visit("y", y);
  }
  void check() const { require_shape("y", y, logits.rows, logits.cols); }
};

// loss = the mean over rows of −log softmax(logits)[label], or 0 with no rows.
struct CrossEntropyOperands {
  In logits;
  Indices labels;

  template <class Visit>
  void fields(Visit&& visit) {
    visit("logits", logits), visit("labels", labels);
  }
  void check() const {
    require_count("labels", labels, logits.rows);
    require_below("labels", labels, logits.cols);
  }
};

struct CrossEntropy : CrossEntropyOperands {
  static constexpr const char* kName = "crossEntropy";
  Out loss;

  template <class Visit>
  void fields(Visit&& visit) {
    CrossEntropyOperands::fields(visit);
    visit("loss", loss);
  }
  void check() const {
    CrossEntropyOperands::check();
    require_shape("loss", loss, 1, 1);
  }
};

struct CrossEntropyBackward : CrossEntropyOperands {
  static constexpr const char* kName = "crossEntropyBackward";
  In dloss;
  Out dlogits;

  template <class Visit>
  void fields(Visit&& visit) {
    CrossEntropyOperands::fields(visit);
    visit("dloss", dloss), visit("dlogits", dlogits);
  }
  void check() const {
    CrossEntropyOperands::check();
    require_shape("dloss", dloss, 1, 1);
    require_shape("dlogits", dlogits, logits.rows, logits.cols);
  }
};

}  // namespace sentishift
