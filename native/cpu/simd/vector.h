// The vector type that every kernel is written over. Its width follows the compiler's target flags.
// Kernels have internal linkage, so the copies for different instruction sets never meet in the linker.
#pragma once

#include "ops/operands.h"

#if defined(__x86_64__)
// GCC 12 warns about the deliberately undefined vectors in its own header.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace sentishift::cpu {
namespace {

// kTileRows × 4 sums must leave a few registers free.
#if defined(__AVX512F__)
constexpr int64_t kLanes = 16, kTileRows = 6;
#elif defined(__AVX2__)
constexpr int64_t kLanes = 8, kTileRows = 3;
#elif defined(__aarch64__)
constexpr int64_t kLanes = 4, kTileRows = 6;
#else
constexpr int64_t kLanes = 4, kTileRows = 2;
#endif

using Vec = float __attribute__((vector_size(kLanes * 4)));
using Ints = int32_t __attribute__((vector_size(kLanes * 4)));
using Bits = uint32_t __attribute__((vector_size(kLanes * 4)));

constexpr int64_t divide_up(int64_t value, int64_t by) { return (value + by - 1) / by; }
constexpr int64_t round_up(int64_t value, int64_t to) { return divide_up(value, to) * to; }

template <class T>
SENTISHIFT_INLINE T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
SENTISHIFT_INLINE T max(T a, T b) {
  return b > a ? b : a;
}

template <class To>
SENTISHIFT_INLINE To read(const void* from) {
  To value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class From>
SENTISHIFT_INLINE void write(void* to, From value) {
  __builtin_memcpy(to, &value, sizeof value);
}

template <class To, class From>
SENTISHIFT_INLINE To bit_cast(From value) {
  static_assert(sizeof(To) == sizeof(From));
  return read<To>(&value);
}

SENTISHIFT_INLINE Vec splat(float value) { return value - Vec{}; }

SENTISHIFT_INLINE Ints lane_numbers() {
  constexpr int32_t kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return read<Ints>(kNumbers);
}

// True in the first `count` lanes.
SENTISHIFT_INLINE Ints lanes_below(int64_t count) {
  return lane_numbers() < static_cast<int32_t>(min(count, kLanes));
}

// `count` is how many floats are left, at least 1. Lanes past it read as zero, and are not written.
SENTISHIFT_INLINE Vec load(const float* from, int64_t count = kLanes) {
  if (__builtin_expect(count >= kLanes, 1)) return read<Vec>(from);
#if defined(__AVX512F__)
  return _mm512_maskz_loadu_ps((1U << count) - 1, from);
#elif defined(__AVX2__)
  return _mm256_maskload_ps(from, bit_cast<__m256i>(lanes_below(count)));
#else
  return Vec{from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
#endif
}

SENTISHIFT_INLINE void store(float* to, Vec value, int64_t count = kLanes) {
  if (__builtin_expect(count >= kLanes, 1)) return write(to, value);
#if defined(__AVX512F__)
  _mm512_mask_storeu_ps(to, (1U << count) - 1, value);
#elif defined(__AVX2__)
  _mm256_maskstore_ps(to, bit_cast<__m256i>(lanes_below(count)), value);
#else
  to[0] = value[0];
  if (count > 1) to[1] = value[1];
  if (count > 2) to[2] = value[2];
#endif
}

// Writes each lane's low byte. GCC would do the generic conversion a lane at a time.
SENTISHIFT_INLINE void write_low_bytes(void* to, Bits x) {
#if defined(__AVX512F__)
  write(to, _mm512_cvtepi32_epi8(bit_cast<__m512i>(x)));
#elif defined(__AVX2__)
  const __m256i halves = _mm256_shuffle_epi8(bit_cast<__m256i>(x), _mm256_set1_epi32(0x0c080400));
  const __m128i bytes =
      _mm_unpacklo_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
  write(to, _mm_cvtsi128_si64(bytes));
#elif defined(__aarch64__)
  write(to, vreinterpretq_u32_u8(
                vqtbl1q_u8(bit_cast<uint8x16_t>(x), bit_cast<uint8x16_t>(0x0c080400U + Bits{})))[0]);
#else
  using Bytes = uint8_t __attribute__((vector_size(kLanes)));
  write(to, __builtin_convertvector(x, Bytes));
#endif
}

// a × b + c. The build never fuses these itself, so that a row's result cannot depend on how a loop was
// unrolled.
SENTISHIFT_INLINE Vec fma(Vec a, Vec b, Vec c) {
#if defined(__AVX512F__)
  return _mm512_fmadd_ps(a, b, c);
#elif defined(__AVX2__)
  return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__)
  return vfmaq_f32(c, a, b);
#else
  return a * b + c;
#endif
}

SENTISHIFT_INLINE Vec sqrt(Vec x) {
#if defined(__AVX512F__)
  return _mm512_sqrt_ps(x);
#elif defined(__AVX2__)
  return _mm256_sqrt_ps(x);
#elif defined(__x86_64__)
  return _mm_sqrt_ps(x);
#elif defined(__aarch64__)
  return vsqrtq_f32(x);
#else
  return Vec{__builtin_sqrtf(x[0]), __builtin_sqrtf(x[1]), __builtin_sqrtf(x[2]), __builtin_sqrtf(x[3])};
#endif
}

// Joins the lanes by halves. `join` must take vectors of any width, and floats.
template <class Join>
SENTISHIFT_INLINE float reduce(Vec x, Join join) {
  using Four = float __attribute__((vector_size(16)));
#if defined(__AVX512F__)
  const __m256 eight = join(_mm512_castps512_ps256(x), _mm512_extractf32x8_ps(x, 1));
#elif defined(__AVX2__)
  const __m256 eight = x;
#endif
#if defined(__AVX2__)
  const Four four = join(_mm256_castps256_ps128(eight), _mm256_extractf128_ps(eight, 1));
#else
  const Four four = x;
#endif
  const Four two = join(four, Four{four[2], four[3], four[2], four[3]});
  return join(two[0], two[1]);
}

SENTISHIFT_INLINE float sum_lanes(Vec x) {
  return reduce(x, [](auto a, auto b) { return a + b; });
}
SENTISHIFT_INLINE float min_lane(Vec x) {
  return reduce(x, [](auto a, auto b) { return b < a ? b : a; });
}
SENTISHIFT_INLINE float max_lane(Vec x) {
  return reduce(x, [](auto a, auto b) { return b > a ? b : a; });
}

}  // namespace
}  // namespace sentishift::cpu
