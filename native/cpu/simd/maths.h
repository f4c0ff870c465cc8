// Exponentials. In fp32 they are good to about 2e-7; beside bf16 and int8 products, to about 2e-4.
// A NaN stays a NaN, so that a run that diverges is noticed.
#pragma once

#include "cpu/simd/vector.h"

namespace sentishift::cpu {
namespace {

constexpr float kLog2E = 1.44269504F;

// Minimax fits of 2ᶠ on [0, 1] that are exact at both ends.
template <Precision P>
SENTISHIFT_INLINE Vec exp2_of_fraction(Vec f) {
  Vec p;
  if constexpr (P == Precision::kFp32) {
    p = fma(splat(0.00187931862F), f, splat(0.00899099507F));
    p = fma(p, f, splat(0.0558186761F));
    p = fma(p, f, splat(0.240159271F));
    p = fma(p, f, splat(0.693151739F));
  } else {
    p = fma(splat(0.0782679691F), f, splat(0.226307681F));
    p = fma(p, f, splat(0.69542435F));
  }
  return fma(p, f, splat(1));
}

template <Precision P>
SENTISHIFT_INLINE Vec exp2(Vec x) {
#if defined(__AVX512F__)
  return _mm512_scalef_ps(exp2_of_fraction<P>(_mm512_reduce_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)),
                          x);
#else
  // Adding 1.5 × 2²³ rounds to a whole number and leaves it in the low bits, with the exponent's bias added.
  constexpr float kRounder = 0x1.8p23F + 127;
  x = min(max(x, splat(-126)), splat(126));
  const Vec rounded = (x - 0.5F) + kRounder;
  return exp2_of_fraction<P>(x - (rounded - kRounder)) * bit_cast<Vec>(bit_cast<Bits>(rounded) << 23);
#endif
}

SENTISHIFT_INLINE Vec exp(Vec x) { return exp2<Precision::kFp32>(x * kLog2E); }

// 1 / (1 + 2ˣ)
template <Precision P>
SENTISHIFT_INLINE Vec falling_step(Vec x) {
  const Vec denominator = exp2<P>(x) + 1.0F;
#if defined(__AVX512F__)
  if constexpr (P != Precision::kFp32) return _mm512_rcp14_ps(denominator);
#endif
  return 1.0F / denominator;
}

template <Precision P>
SENTISHIFT_INLINE Vec sigmoid(Vec x) {
  return falling_step<P>(x * -kLog2E);
}

template <Precision P>
SENTISHIFT_INLINE Vec tanh(Vec x) {
  return fma(falling_step<P>(x * (-2 * kLog2E)), splat(2), splat(-1));
}

}  // namespace
}  // namespace sentishift::cpu
