// A task takes one sequence.
#pragma once

#include "cpu/product/format.h"
#include "cpu/simd/rows.h"
#include "ops/attention.h"

namespace sentishift::cpu {
namespace {

// What the context is multiplied by.
template <Precision P>
SENTISHIFT_INLINE Vec key_at(const AttentionOperands& op, int64_t t, int64_t i) {
  const Vec key = load(op.keys.row(t) + i, op.keys.cols - i);
  return op.bias ? key : tanh<P>(key);
}

template <Precision P>
SENTISHIFT_INLINE float product_of(const AttentionOperands& op, int64_t sequence, int64_t t) {
  Vec sum{};
  for (int64_t i = 0; i < op.keys.cols; i += kLanes) {
    sum = fma(key_at<P>(op, t, i), load(op.context_of(sequence) + i, op.keys.cols - i), sum);
  }
  return sum_lanes(sum);
}

// The scores of the interactive form.
template <Precision P>
SENTISHIFT_INLINE Vec squashed(const AttentionOperands& op, Vec products) {
  return tanh<P>(products + *op.bias.data);
}

template <Precision P>
void attend(const Attention& op, int64_t sequence) {
  const int64_t start = op.offsets.start(sequence), end = op.offsets.end(sequence);
  float *const weights = op.weights.data, *const y = op.y.row(sequence);
  if (start == end) return zero(y, op.y.cols);
  for (int64_t t = start; t < end; ++t) weights[t] = product_of<P>(op, sequence, t);
  for (int64_t t = start; op.bias && t < end; t += kLanes)
    store(weights + t, squashed<P>(op, load(weights + t, end - t)), end - t);
  softmax(weights + start, weights + start, end - start);
  weighted_sum(y, op.y.cols, weights, start, end, [values = op.values](int64_t t) { return values.row(t); });
}

inline void run(Context& context, const Attention& op) {
  with_float_precision(op.precision, [&](auto tag) {
    context.parallel(op.offsets.sequences(), op.values.size() + op.keys.size(),
                     [&](int64_t sequence) { attend<decltype(tag)::kValue>(op, sequence); });
  });
}

// `dcontext` gets this sequence's share. Returns its share of the bias's gradient.
template <Precision P>
float attend_backward(const AttentionBackward& op, int64_t sequence, float* dcontext) {
  const int64_t width = op.values.cols, size = op.keys.cols;
  const float* const dy = op.dy.row(sequence);
  const float mean = dot(dy, op.y.row(sequence), width);
  float dbias = 0;
  zero(dcontext, size);
  for (int64_t t = op.offsets.start(sequence); t < op.offsets.end(sequence); ++t) {
    const float weight = op.weights.data[t];
    const float score = op.bias ? squashed<P>(op, splat(product_of<P>(op, sequence, t)))[0] : 0;
    const float dsum = weight * (dot(dy, op.values.row(t), width) - mean) * (1 - score * score);
    dbias += dsum;
    copy_scaled(op.dvalues.row(t), dy, weight, width);
    for (int64_t i = 0; i < size; i += kLanes) {
      const int64_t left = size - i;
      const Vec u = key_at<P>(op, t, i), du = dsum * load(op.context_of(sequence) + i, left);
      store(op.dkeys.row(t) + i, op.bias ? du : du * fma(-u, u, splat(1)), left);
      store(dcontext + i, fma(splat(dsum), u, load(dcontext + i, left)), left);
    }
  }
  return dbias;
}

inline void run(Context& context, const AttentionBackward& op) {
  const int64_t sequences = op.offsets.sequences(), size = op.keys.cols;
  const Block memory(context.memory(), sequences * size * sizeof(float));
  const Block dbiases(context.memory(), sequences * sizeof(float));
  float* const shares = op.context.rows == sequences ? op.dcontext.data : memory.as<float>();
  with_float_precision(op.precision, [&](auto tag) {
    context.parallel(sequences, op.values.size() + op.keys.size(), [&](int64_t sequence) {
      dbiases.as<float>()[sequence] =
          attend_backward<decltype(tag)::kValue>(op, sequence, shares + sequence * size);
    });
  });
  if (op.dbias) {
    *op.dbias.data = 0;
    for (int64_t s = 0; s < sequences; ++s) *op.dbias.data += dbiases.as<float>()[s];
  }
  if (op.context.rows == sequences) return;
  zero(op.dcontext.data, size);
  for (int64_t s = 0; s < sequences; ++s) add_scaled(op.dcontext.data, shares + s * size, 1, size);
}

}  // namespace
}  // namespace sentishift::cpu
