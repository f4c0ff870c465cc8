// A convolution over word vectors depends on each word only through its taps: the word's vector times the
// kernel at each of its positions. So the product is taken once a distinct word, and what is left for each
// token is to add a few rows:
//
//   y[t] = relu(bias + Σₖ taps[ids[t + k − width / 2]][k]),  with nothing from beyond the sequence's edges.
#pragma once

#include "ops/contract.h"

namespace sentishift {

inline void check_convolution(const Indices& ids, const Offsets& offsets, int64_t words, int64_t tap_cols,
                              const Matrix& y) {
  require(tap_cols % y.cols == 0 && tap_cols / y.cols % 2 == 1, "taps", "an odd multiple of the filters",
          static_cast<double>(tap_cols));
  require_below("ids", ids, words);
  require_count("ids", ids, y.rows);
  require_offsets(offsets, y.rows);
}

struct Convolution {
  static constexpr const char* kName = "convolution";
  In taps;  // [words, width × filters]
  In bias;  // [1, filters]
  Indices ids;
  Offsets offsets;
  Out y;  // [tokens, filters]

  template <class Visit>
  void fields(Visit&& visit) {
    visit("taps", taps), visit("bias", bias), visit("ids", ids), visit("offsets", offsets), visit("y", y);
  }
  void check() const {
    check_convolution(ids, offsets, taps.rows, taps.cols, y);
    require_shape("bias", bias, 1, y.cols);
  }
};

struct ConvolutionBackward {
  static constexpr const char* kName = "convolutionBackward";
  In y, dy;
  Indices ids;
  Offsets offsets;
  Out dtaps, dbias;

  template <class Visit>
  void fields(Visit&& visit) {
    visit("y", y), visit("dy", dy), visit("ids", ids), visit("offsets", offsets);
    visit("dtaps", dtaps), visit("dbias", dbias);
  }
  void check() const {
    check_convolution(ids, offsets, dtaps.rows, dtaps.cols, y);
    require_shape("dy", dy, y.rows, y.cols);
    require_shape("dbias", dbias, 1, y.cols);
  }
};

// For scoring: taps = table weightᵀ in float32, which the back end keeps until either matrix changes.
struct FoldedConvolution {
  static constexpr const char* kName = "foldedConvolution";
  In table;   // [words, embedding]
  In weight;  // [width × filters, embedding]
  In bias;
  Indices ids;
  Offsets offsets;
  Out y;

  template <class Visit>
  void fields(Visit&& visit) {
    visit("table", table), visit("weight", weight), visit("bias", bias);
    visit("ids", ids), visit("offsets", offsets), visit("y", y);
  }
  void check() const {
    check_convolution(ids, offsets, table.rows, weight.rows, y);
    require_shape("weight", weight, weight.rows, table.cols);
    require_shape("bias", bias, 1, y.cols);
  }
};

}  // namespace sentishift
