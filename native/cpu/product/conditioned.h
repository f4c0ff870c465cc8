// int8 for a transformer, whose activations have a few columns far larger than the rest. They would take all
// of a row's 256 codes, and magnify the weights' rounding. So a typical row is subtracted, and its product is
// added back exactly; then both sides are turned by one orthogonal matrix, which spreads what is left.
#pragma once

#include "cpu/product/multiply.h"
#include "ops/linear.h"

namespace sentishift::cpu {
namespace {

template <int kDistance>
SENTISHIFT_INLINE Vec butterflies(Vec x) {
  Vec partner{}, sign{};
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i) partner[i] = x[i ^ kDistance], sign[i] = i & kDistance ? -1 : 1;
  x = fma(x, sign, partner);
  if constexpr (kDistance < kLanes / 2) return butterflies<2 * kDistance>(x);
  return x;
}

// to = (from − centre), through Hadamard's matrix in each whole block of 64. `centre` may be null.
inline void turn(float* to, const float* from, const float* centre, int64_t count) {
  constexpr int64_t kBlock = 64, kVectors = kBlock / kLanes;
  const auto centred = [&](int64_t i, int64_t left) {
    return load(from + i, left) - (centre ? load(centre + i, left) : Vec{});
  };
  int64_t at = 0;
  for (; at + kBlock <= count; at += kBlock) {
    Vec x[kVectors];
#pragma GCC unroll 16
    for (int64_t v = 0; v < kVectors; ++v) x[v] = butterflies<1>(centred(at + v * kLanes, kLanes) * 0.125F);
#pragma GCC unroll 4
    for (int64_t distance = 1; distance < kVectors; distance *= 2) {
#pragma GCC unroll 16
      for (int64_t v = 0; v < kVectors; ++v) {
        if (v & distance) continue;
        const Vec a = x[v], b = x[v + distance];
        x[v] = a + b, x[v + distance] = a - b;
      }
    }
    __builtin_memcpy(to + at, x, sizeof x);
  }
  for (; at < count; at += kLanes) store(to + at, centred(at, count - at), count - at);
}

template <class Finish>
void multiply_conditioned(Context& context, const Linear& op, const Finish& finish) {
  constexpr Precision P = Precision::kInt8;
  const int64_t inputs = op.weight.cols, outputs = op.weight.rows;
  const Panels<P> panels =
      pack_transposed<P>(context, op.weight, Form::kTurnedColumns, divide_up(outputs, kPanelWidth),
                         [&](int64_t column, float* room) -> const float* {
                           if (column >= outputs) return nullptr;
                           turn(room, op.weight.row(column), nullptr, inputs);
                           return room;
                         });
  const Form form{Form::kTypicalProduct, P, outputs * sizeof(float), &op.typical};
  const auto* const typical_product =
      static_cast<const float*>(context.form_of(op.weight, form, [&](void* memory, bool is_new) {
        for (int64_t o = 0; is_new && o < outputs; ++o)
          static_cast<float*>(memory)[o] = dot(op.weight.row(o), op.typical.data, inputs);
      }));
  const Block base(context.memory(), outputs * sizeof(float));
  copy_scaled(base.as<float>(), typical_product, 1, outputs);
  if (op.bias) add_scaled(base.as<float>(), op.bias.data, 1, outputs);
  const auto turned = [&](int64_t row, float* room) {
    if (row + 1 < op.x.rows) prefetch(op.x.row(row + 1), inputs);
    turn(room, op.x.row(row), op.typical.data, inputs);
    return room;
  };
  multiply<P>(context, inputs, turned, panels, base.as<float>(), op.y, finish);
}

}  // namespace
}  // namespace sentishift::cpu
