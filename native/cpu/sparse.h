// Most tables have a column for each class. For those the loops are scalar, and bound by the gathers.
#pragma once

#include "cpu/simd/rows.h"
#include "ops/sparse.h"

namespace sentishift::cpu {
namespace {

inline void run(Context& context, const SparseProduct& op) {
  const int64_t rows = op.y.rows, cols = op.y.cols;
  parallel_ranges(context, rows, (1 + op.ids.count / max<int64_t>(rows, 1)) * cols,
                  [&](int64_t start, int64_t end) {
                    for (int64_t r = start; r < end; ++r) {
                      const int64_t whole = cols / kLanes * kLanes;
                      weighted_sum(op.y.row(r), whole, op.values.data, op.offsets.start(r), op.offsets.end(r),
                                   [table = op.table, ids = op.ids](int64_t t) { return table.row(ids[t]); });
                      for (int64_t c = whole; c < cols; ++c) {
                        float sum = 0;
                        for (int64_t t = op.offsets.start(r); t < op.offsets.end(r); ++t)
                          sum += op.values.data[t] * op.table.row(op.ids[t])[c];
                        op.y.row(r)[c] = sum;
                      }
                    }
                  });
}

// On one thread: rows so narrow share cache lines, which several writers would fight over.
inline void run(Context&, const SparseProductBackward& op) {
  zero(op.dtable.data, op.dtable.size());
  for (int64_t r = 0; r < op.dy.rows; ++r) {
    const int64_t whole = op.dy.cols / kLanes * kLanes;
    for (int64_t t = op.offsets.start(r); whole > 0 && t < op.offsets.end(r); ++t)
      add_scaled(op.dtable.row(op.ids[t]), op.dy.row(r), op.values.data[t], whole);
    for (int64_t c = whole; c < op.dy.cols; ++c) {
      const float dy = op.dy.row(r)[c];
      for (int64_t t = op.offsets.start(r); t < op.offsets.end(r); ++t)
        op.dtable.row(op.ids[t])[c] += op.values.data[t] * dy;
    }
  }
}

// A task keeps one row's products with every member, and visits only the members that share a column with it.
inline void run(Context& context, const Nearest& op) {
  const int64_t count = op.member_squares.rows, k = op.scores.cols;
  context.parallel(op.scores.rows, op.scores.rows * count, [&](int64_t r) {
    const Block block(context.memory(), count * sizeof(float));
    float *const dots = block.as<float>(), *const scores = op.scores.row(r),
                 *const neighbours = op.neighbours.row(r);
    zero(dots, count), zero(scores, k), zero(neighbours, k);
    for (int64_t t = op.offsets.start(r); t < op.offsets.end(r); ++t) {
      const float value = op.values.data[t];
      const int64_t end = op.starts.end(op.ids[t]);
      for (int64_t u = op.starts.start(op.ids[t]); u < end; ++u)
        dots[op.members[u]] += value * op.weights.data[u];
    }
    for (int64_t member = 0; member < count; ++member) {
      const float score = op.score(dots[member], r, member);
      if (!(score > scores[k - 1])) continue;
      int64_t place = k - 1;
      for (; place > 0 && score > scores[place - 1]; --place) {
        scores[place] = scores[place - 1], neighbours[place] = neighbours[place - 1];
      }
      scores[place] = score, neighbours[place] = static_cast<float>(member);
    }
  });
}

}  // namespace
}  // namespace sentishift::cpu
