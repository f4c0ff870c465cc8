#pragma once

#include "cpu/simd/rows.h"
#include "ops/embedding.h"

namespace sentishift::cpu {
namespace {

// For adding into rows chosen by an index, with no atomics and in a fixed order: each task reads the whole
// index, and adds only into the rows for which `owns(row)` is true. Rows are dealt round because the frequent
// words come first.
template <class Body>
void parallel_scatter(Context& context, const Matrix& target, int64_t cycles, const Body& body) {
  int64_t tasks = 1;
  while (tasks < context.threads()) tasks *= 2;
  context.parallel(tasks, cycles, [&](int64_t task) {
    for (int64_t row = task; row < target.rows; row += tasks) zero(target.row(row), target.cols);
    body([=](int64_t row) { return (row & (tasks - 1)) == task; });
  });
}

inline void run(Context& context, const Embedding& op) {
  parallel_ranges(context, op.y.rows, op.y.cols, [&](int64_t start, int64_t end) {
    for (int64_t t = start; t < end; ++t) {
      if (t + 2 < end) prefetch(op.table.row(op.ids[t + 2]), op.y.cols);
      copy_scaled(op.y.row(t), op.table.row(op.ids[t]), 1, op.y.cols);
    }
  });
}

inline void run(Context& context, const EmbeddingBackward& op) {
  parallel_scatter(context, op.dtable, op.dy.size(), [&](auto owns) {
    for (int64_t t = 0; t < op.ids.count; ++t) {
      if (owns(op.ids[t])) add_scaled(op.dtable.row(op.ids[t]), op.dy.row(t), 1, op.dy.cols);
    }
  });
}

}  // namespace
}  // namespace sentishift::cpu
