// Pools each sequence: y = Σ weights[t] values[t], where the weights are the softmax of its tokens' scores.
// An empty sequence gives zeros.
//
//   without a bias:  score[t] = tanh(keys[t]) · context
//   with one:        score[t] = tanh(keys[t] · context + bias), which is interactive attention
#pragma once

#include "ops/contract.h"

namespace sentishift {

struct AttentionOperands {
  In values;          // [tokens, width]
  In keys;            // [tokens, size]
  In context;         // [1, size], or a row for each sequence
  Optional<In> bias;  // [1, 1]
  Offsets offsets;
  Precision precision;  // Anything but fp32 allows a quicker tanh.

  SENTISHIFT_INLINE const float* context_of(int64_t sequence) const {
    return context.row(context.rows == 1 ? 0 : sequence);
  }

  template <class Visit>
  void fields(Visit&& visit) {
    visit("values", values), visit("keys", keys), visit("context", context), visit("bias", bias);
    visit("offsets", offsets), visit("precision", precision);
  }
  void check_with(const Matrix& y, const Matrix& weights) const {
    require_offsets(offsets, values.rows);
    require_shape("keys", keys, values.rows, context.cols);
    require_shape("context", context, context.rows == offsets.sequences() ? context.rows : 1, keys.cols);
    require_shape("bias", bias, 1, 1);
    require_shape("y", y, offsets.sequences(), values.cols);
    require_shape("weights", weights, values.rows, 1);
  }
};

struct Attention : AttentionOperands {
  static constexpr const char* kName = "attention";
  Out y, weights;

  template <class Visit>
  void fields(Visit&& visit) {
    AttentionOperands::fields(visit);
    visit("y", y), visit("weights", weights);
  }
  void check() const { check_with(y, weights); }
};

struct AttentionBackward : AttentionOperands {
  static constexpr const char* kName = "attentionBackward";
  In y, weights, dy;
  Out dvalues, dkeys, dcontext;
  Optional<Out> dbias;

  template <class Visit>
  void fields(Visit&& visit) {
    AttentionOperands::fields(visit);
    visit("y", y), visit("weights", weights), visit("dy", dy);
    visit("dvalues", dvalues), visit("dkeys", dkeys), visit("dcontext", dcontext), visit("dbias", dbias);
  }
  void check() const {
    check_with(y, weights);
    require_shape("dy", dy, y.rows, y.cols);
    require_shape("dvalues", dvalues, values.rows, values.cols);
    require_shape("dkeys", dkeys, keys.rows, keys.cols);
    require_shape("dcontext", dcontext, context.rows, context.cols);
    require_shape("dbias", dbias, 1, 1);
  }
};

}  // namespace sentishift
