// The LSTM's activations. Its loops over a few rows wait on their latency, so beside int8 products AVX-512
// takes them from tables of straight lines. Those are good to 3e-3, which is less than int8 rounds a state
// by.
#pragma once

#include "cpu/simd/maths.h"

namespace sentishift::cpu {
namespace {

#if defined(__AVX512F__)
// low + (1 − low) / (1 + exp(−rate × x)), in 31 pieces. The outer two are flat, so that a gate can shut
// fully.
struct Pieces {
  static constexpr int kLast = 15;
  float per_unit, slopes[32] = {}, intercepts[32] = {};

  constexpr Pieces(double low, double rate) : per_unit(static_cast<float>(2 * rate)) {
    const auto curve = [&](double x) {
      double power = 1 - rate * x / 0x1p24;
      for (int i = 0; i < 24; ++i) power *= power;
      return low + (1 - low) / (1 + power);
    };
    const double width = 1 / (2 * rate);
    for (int piece = 1 - kLast; piece < kLast; ++piece) {
      // Halfway between the chord and the tangent.
      const double x = piece * width, left = curve(x - width / 2), right = curve(x + width / 2);
      const double slope = (right - left) / width;
      slopes[piece & 31] = static_cast<float>(slope);
      intercepts[piece & 31] = static_cast<float>((left + right) / 4 + curve(x) / 2 - slope * x);
    }
    intercepts[kLast] = 1, intercepts[-kLast & 31] = static_cast<float>(low);
  }

  SENTISHIFT_INLINE Vec operator()(Vec x) const {
    // Adding 1.5 × 2²³ rounds to a whole number and leaves it in the low bits.
    constexpr float kRounder = 0x1.8p23F;
    const Vec rounded = fma(x, splat(per_unit), splat(kRounder));
    const auto piece = bit_cast<__m512i>(
        _mm512_min_ps(_mm512_max_ps(rounded, splat(kRounder - kLast)), splat(kRounder + kLast)));
    const auto from = [&](const float* table) {
      return _mm512_permutex2var_ps(load(table), piece, load(table + kLanes));
    };
    return fma(from(slopes), x, from(intercepts));
  }
};

constexpr Pieces kSigmoidPieces(0, 1), kTanhPieces(-1, 2);
#endif

template <Precision P>
SENTISHIFT_INLINE Vec gate_sigmoid(Vec x) {
#if defined(__AVX512F__)
  if constexpr (P == Precision::kInt8) return kSigmoidPieces(x);
#endif
  return sigmoid<P>(x);
}

template <Precision P>
SENTISHIFT_INLINE Vec gate_tanh(Vec x) {
#if defined(__AVX512F__)
  if constexpr (P == Precision::kInt8) return kTanhPieces(x);
#endif
  return tanh<P>(x);
}

}  // namespace
}  // namespace sentishift::cpu
