#pragma once

#include "cpu/embedding.h"
#include "cpu/product/multiply.h"
#include "ops/convolution.h"

namespace sentishift::cpu {
namespace {

// `taps[id]` is a word's row of taps.
inline void add_taps(Context& context, const Rows& taps, const float* bias, const Indices& ids,
                     const Offsets& offsets, const Matrix& y) {
  context.parallel(offsets.sequences(), y.size(), [&](int64_t sequence) {
    const int64_t filters = y.cols, reach = taps.cols / filters / 2;
    const int64_t start = offsets.start(sequence), end = offsets.end(sequence);
    for (int64_t t = start; t < end; ++t) {
      // A rare word's taps come from main memory.
      if (t + reach + 3 < end) prefetch(taps[ids[t + reach + 3]], taps.cols);
      float* const to = y.row(t);
      const int64_t first = max(start, t - reach), last = min(end - 1, t + reach);
      const auto tap = [&](int64_t u) { return taps[ids[u]] + (u - t + reach) * filters; };
      // Up to three taps at a time, which for the usual window is one pass.
      for (int64_t u = first; u <= last; u += 3) {
        const float *const so_far = u == first ? bias : to, *const a = tap(u);
        const float* const b = u + 1 <= last ? tap(u + 1) : nullptr;
        const float* const c = u + 2 <= last ? tap(u + 2) : nullptr;
        const Vec floor = splat(u + 2 >= last ? 0 : -__builtin_inff());
        for (int64_t f = 0; f < filters; f += kLanes) {
          Vec sum = load(so_far + f, filters - f) + load(a + f, filters - f);
          if (b) sum += load(b + f, filters - f);
          if (c) sum += load(c + f, filters - f);
          store(to + f, max(sum, floor), filters - f);
        }
      }
    }
  });
}

inline void run(Context& context, const Convolution& op) {
  add_taps(context, rows_of(op.taps), op.bias.data, op.ids, op.offsets, op.y);
}

inline void run(Context& context, const ConvolutionBackward& op) {
  const int64_t filters = op.y.cols, reach = op.dtaps.cols / filters / 2;
  parallel_scatter(context, op.dtaps, op.y.size(), [&](auto owns) {
    for (int64_t sequence = 0; sequence < op.offsets.sequences(); ++sequence) {
      const int64_t start = op.offsets.start(sequence), end = op.offsets.end(sequence);
      for (int64_t u = start; u < end; ++u) {
        if (!owns(op.ids[u])) continue;
        for (int64_t t = max(start, u - reach); t <= min(end - 1, u + reach); ++t) {
          float* const tap = op.dtaps.row(op.ids[u]) + (u - t + reach) * filters;
          const float *const y = op.y.row(t), *const dy = op.dy.row(t);
          for (int64_t f = 0; f < filters; f += kLanes) {
            const int64_t left = filters - f;
            store(tap + f, load(tap + f, left) + (load(y + f, left) > 0 ? load(dy + f, left) : Vec{}), left);
          }
        }
      }
    }
  });
  // Every token reads exactly one middle tap, as it reads the bias.
  zero(op.dbias.data, filters);
  for (int64_t word = 0; word < op.dtaps.rows; ++word) {
    add_scaled(op.dbias.data, op.dtaps.row(word) + reach * filters, 1, filters);
  }
}

// A word is folded when it is first seen, into the next free row. So loading costs nothing, only the words in
// use take memory, and the frequent ones end up side by side.
inline void run(Context& context, const FoldedConvolution& op) {
  constexpr Precision P = Precision::kFp32;
  const int64_t words = op.table.rows, cols = op.weight.rows;
  // The form holds each word's row (or −1), the number of rows in use, and then the rows.
  const int64_t header = round_up(words + 1, 16);
  const auto taps_in = [&](void* memory) { return static_cast<float*>(memory) + header; };
  const Form form{Form::kFoldedTaps, P, (header + words * cols) * sizeof(float), &op.weight};

  void* const memory = context.form_of(op.table, form, [&](void* memory, bool is_new) {
    int32_t* const row_of = static_cast<int32_t*>(memory);
    int32_t& used = row_of[words];
    if (is_new) {
      __builtin_memset(row_of, -1, words * sizeof(int32_t));
      used = 0;
    }
    const Block unseen_memory(context.memory(), op.ids.count * sizeof(int32_t));
    int32_t* const unseen = unseen_memory.as<int32_t>();
    int32_t count = 0;
    const auto number_unseen = [&](int32_t first) {
      for (int32_t i = 0; i < count; ++i) row_of[unseen[i]] = first < 0 ? -1 : first + i;
    };
    for (int64_t t = 0; t < op.ids.count; ++t) {
      if (row_of[op.ids[t]] >= 0) continue;
      row_of[op.ids[t]] = 0;
      unseen[count++] = op.ids.data[t];
    }
    if (count == 0) return;
    number_unseen(-1);  // The product can run out of memory, which must leave the form as it was.
    multiply<P>(context, {op.table.data, op.table.cols, op.table.cols, unseen},
                pack_transposed<P>(context, op.weight), nullptr,
                {nullptr, taps_in(memory) + used * cols, count, cols});
    number_unseen(used);
    used += count;
  });
  add_taps(context, {taps_in(memory), cols, cols, static_cast<int32_t*>(memory)}, op.bias.data, op.ids,
           op.offsets, op.y);
}

}  // namespace
}  // namespace sentishift::cpu
