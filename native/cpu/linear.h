#pragma once

#include "cpu/product/multiply.h"
#include "cpu/product/weight_gradient.h"
#include "ops/linear.h"

namespace sentishift::cpu {
namespace {

inline void run(Context& context, const Linear& op) {
  with_precision(op.precision, [&](auto tag) {
    constexpr Precision P = tag.kValue;
    multiply<P>(context, rows_of(op.x), pack_transposed<P>(context, op.weight), op.bias.data, op.y);
  });
}

inline void run(Context& context, const LinearBackward& op) {
  with_float_precision(op.precision, [&](auto tag) {
    constexpr Precision P = tag.kValue;
    if (op.dx) {
      const Panels<P> weight = pack_plain<P>(context, op.weight, Form::kRows, 0, op.weight.rows);
      multiply<P>(context, rows_of(op.dy), weight, nullptr, op.dx);
    }
    if (op.dweight || op.dbias) {
      const GradientTerm term{rows_of(op.x), op.dweight.data};
      weight_gradients<P>(context, rows_of(op.dy), op.x.rows, &term, op.dweight ? 1 : 0, op.dbias.data);
    }
  });
}

}  // namespace
}  // namespace sentishift::cpu
