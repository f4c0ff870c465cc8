// The micro-kernel: a few rows times one panel of four vectors of columns, with every sum in a register.
// The sums land in L1, where the caller finishes them: a bias, say, or a whole LSTM cell.
#pragma once

#include "cpu/product/format.h"

namespace sentishift::cpu {
namespace {

constexpr int64_t kPanelVectors = 4;
constexpr int64_t kPanelWidth = kPanelVectors * kLanes;

template <Precision P>
using TileRow = typename Format<P>::Sum[kPanelVectors];

// Row r's cells are a[r][0], a[r][a_step], ...; a panel is [depth][kPanelWidth].
template <Precision P, int kRows>
__attribute__((noinline)) void multiply_tile(const Cell* const* a, int64_t a_step, const Cell* panel,
                                             int64_t depth, TileRow<P>* out) {
  TileRow<P> sums[kRows];
#pragma GCC unroll 24
  for (int i = 0; i < kRows * kPanelVectors; ++i)
    sums[i / kPanelVectors][i % kPanelVectors] = typename Format<P>::Sum{};
  const Cell* const end = panel + depth * kPanelWidth;
  int64_t at = 0;
  do {
#pragma GCC unroll 6
    for (int r = 0; r < kRows; ++r) {
      const Bits cell = a[r][at] + Bits{};
#pragma GCC unroll 4
      for (int v = 0; v < kPanelVectors; ++v) {
        sums[r][v] = Format<P>::add_dot(sums[r][v], cell, read<Bits>(panel + v * kLanes));
      }
    }
    at += a_step;
    panel += kPanelWidth;
  } while (panel != end);
#pragma GCC unroll 24
  for (int i = 0; i < kRows * kPanelVectors; ++i) {
    out[i / kPanelVectors][i % kPanelVectors] = sums[i / kPanelVectors][i % kPanelVectors];
  }
}

// Any number of rows. `depth` is at least 1.
template <Precision P, int kRows = kTileRows>
SENTISHIFT_INLINE void multiply_rows(int64_t rows, const Cell* const* a, int64_t a_step, const Cell* panel,
                                     int64_t depth, TileRow<P>* out) {
  for (; rows >= kRows; rows -= kRows, a += kRows, out += kRows)
    multiply_tile<P, kRows>(a, a_step, panel, depth, out);
  if constexpr (kRows > 1) {
    if (rows > 0) multiply_rows<P, kRows - 1>(rows, a, a_step, panel, depth, out);
  }
}

template <Precision P>
constexpr int64_t product_cycles(int64_t rows, int64_t cols, int64_t summed) {
  return rows * divide_up(cols, kLanes) * depth_of<P>(summed);
}

inline double exercise(Precision precision, int64_t repeats) {
  constexpr int64_t kDepth = 96;
  double operations = 0;
  with_precision(precision, [&](auto tag) {
    constexpr Precision P = tag.kValue;
    alignas(64) Cell cells[kDepth * kPanelWidth];
    for (Cell& cell : cells) cell = 0x3c003c00;  // Small and normal in every format.
    const Cell* rows[kTileRows];
    for (const Cell*& row : rows) row = cells;
    TileRow<P> out[kTileRows];
    for (int64_t i = 0; i < repeats; ++i) {
      multiply_tile<P, kTileRows>(rows, 1, cells, kDepth, out);
      asm volatile("" : : "r"(out) : "memory");
    }
    operations = 2.0 * static_cast<double>(repeats * kTileRows * kPanelWidth * kDepth * Format<P>::kPerCell);
  });
  return operations;
}

}  // namespace
}  // namespace sentishift::cpu
