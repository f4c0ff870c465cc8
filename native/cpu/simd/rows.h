// Loops over one row of floats.
#pragma once

#include "cpu/runtime/context.h"
#include "cpu/simd/maths.h"

namespace sentishift::cpu {
namespace {

inline void zero(float* to, int64_t count) { __builtin_memset(to, 0, count * sizeof(float)); }

// to += scale × from
SENTISHIFT_INLINE void add_scaled(float* to, const float* from, float scale, int64_t count) {
  for (int64_t i = 0; i < count; i += kLanes) {
    store(to + i, fma(splat(scale), load(from + i, count - i), load(to + i, count - i)), count - i);
  }
}

// to = scale × from
SENTISHIFT_INLINE void copy_scaled(float* to, const float* from, float scale, int64_t count) {
  for (int64_t i = 0; i < count; i += kLanes) store(to + i, scale * load(from + i, count - i), count - i);
}

// to = Σ weights[t] × row_of(t), for t from `start` up to `end`. The sums stay in registers.
template <int64_t kHeld = 8, class RowOf>
SENTISHIFT_INLINE void weighted_sum(float* to, int64_t count, const float* weights, int64_t start,
                                    int64_t end, RowOf row_of, int64_t at = 0) {
  // Only a single vector can be cut short.
  for (; kHeld > 1 ? at + kHeld * kLanes <= count : at < count; at += kHeld * kLanes) {
    const int64_t left = kHeld > 1 ? kLanes : count - at;
    Vec sums[kHeld] = {};
    for (int64_t t = start; t < end; ++t) {
#pragma GCC unroll 8
      for (int64_t v = 0; v < kHeld; ++v)
        sums[v] = fma(splat(weights[t]), load(row_of(t) + at + v * kLanes, left), sums[v]);
    }
#pragma GCC unroll 8
    for (int64_t v = 0; v < kHeld; ++v) store(to + at + v * kLanes, sums[v], left);
  }
  if constexpr (kHeld > 1) weighted_sum<1>(to, count, weights, start, end, row_of, at);
}

SENTISHIFT_INLINE float dot(const float* a, const float* b, int64_t count) {
  Vec sum{};
  for (int64_t i = 0; i < count; i += kLanes) sum = fma(load(a + i, count - i), load(b + i, count - i), sum);
  return sum_lanes(sum);
}

// x's products with two rows and with itself, lane by lane, from one pass over it.
struct Dots {
  Vec first{}, second{}, own{};

  SENTISHIFT_INLINE Dots(const float* x, const float* a, const float* b, int64_t count) {
    for (int64_t i = 0; i < count; i += kLanes) {
      const Vec value = load(x + i, count - i);
      first = fma(value, load(a + i, count - i), first);
      second = fma(value, load(b + i, count - i), second);
      own = fma(value, value, own);
    }
  }
};

SENTISHIFT_INLINE void prefetch(const float* from, int64_t count) {
  for (int64_t i = 0; i < count; i += 16) __builtin_prefetch(from + i);
}

// `to` may be `from`. Returns log Σ exp(from).
inline float softmax(float* to, const float* from, int64_t count) {
  Vec largest = splat(from[0]);
  for (int64_t i = 0; i < count; i += kLanes) {
    largest = lanes_below(count - i) ? max(largest, load(from + i, count - i)) : largest;
  }
  const float shift = max_lane(largest);
  Vec sum{};
  for (int64_t i = 0; i < count; i += kLanes) {
    const Vec e = lanes_below(count - i) ? exp(load(from + i, count - i) - shift) : Vec{};
    store(to + i, e, count - i);
    sum += e;
  }
  const float total = sum_lanes(sum);
  copy_scaled(to, to, 1 / total, count);
  return shift + __builtin_logf(total);
}

// Calls `body(start, end)` over [0, count) in ranges of about 16,000 floats, where an item has `width` of
// them.
template <class Body>
void parallel_ranges(Context& context, int64_t count, int64_t width, const Body& body) {
  const int64_t step = divide_up(16384, width);
  context.parallel(divide_up(count, step), count * width,
                   [&](int64_t task) { body(task * step, min(count, (task + 1) * step)); });
}

// The mean of `value(row, a scratch row)`, or 0 with no rows.
template <class Value>
float mean_over_rows(Context& context, const Matrix& x, const Value& value) {
  const Block values(context.memory(), x.rows * sizeof(float));
  parallel_ranges(context, x.rows, x.cols, [&](int64_t start, int64_t end) {
    const Block scratch(context.memory(), x.cols * sizeof(float));
    for (int64_t r = start; r < end; ++r) values.as<float>()[r] = value(r, scratch.as<float>());
  });
  double total = 0;
  for (int64_t r = 0; r < x.rows; ++r) total += values.as<float>()[r];
  return static_cast<float>(total / static_cast<double>(max<int64_t>(x.rows, 1)));
}

}  // namespace
}  // namespace sentishift::cpu
