#include "cuda/device/maths.cuh"
#include "cuda/device/sums.cuh"

namespace sentishift::cuda {
namespace {

// A block takes one sequence, and up to 256 columns of its values. Each warp reads every eighth token, once,
// and then the warps' sums are merged.
constexpr int kSlice = kBlockThreads, kLaneColumns = kSlice / kWarpSize;

struct WarpShare {
  float largest, total, sums[kSlice];
};

// What the context is multiplied by.
__device__ __forceinline__ float key_of(const AttentionOperands& op, float key) {
  return op.bias ? key : tanhf(key);
}

// A strip of keys is loaded before any is used, so that the loads overlap.
__device__ __forceinline__ float score_of(const AttentionOperands& op, int64_t sequence, int64_t t) {
  const float *const keys = op.keys.row(t), *const context = op.context_of(sequence);
  float sum = 0;
  for (int64_t first = lane(); first < op.keys.cols; first += kStrip) {
    float2 strip[kLaneValues];
#pragma unroll
    for (int64_t j = 0; j < kLaneValues; ++j) {
      const int64_t i = first + j * kWarpSize;
      strip[j] = i < op.keys.cols ? float2{keys[i], context[i]} : float2{};
    }
#pragma unroll
    for (const float2& pair : strip) sum = fmaf(key_of(op, pair.x), pair.y, sum);
  }
  return op.bias ? tanhf(warp_sum(sum) + *op.bias.data) : warp_sum(sum);
}

__global__ void __launch_bounds__(kBlockThreads) attention_kernel(Attention op, int slices) {
  const int64_t sequence = blockIdx.x / slices, first_col = int64_t{blockIdx.x % slices} * kSlice;
  const int64_t start = op.offsets.start(sequence), end = op.offsets.end(sequence);
  OnlineSoftmax<kLaneColumns> softmax;
#pragma unroll 2
  for (int64_t t = start + warp(); t < end; t += kBlockWarps) {
    const float score = score_of(op, sequence, t);
    softmax.add(score, op.values.row(t) + first_col, op.values.cols - first_col);
    if (first_col == 0 && lane() == 0) op.weights.data[t] = score;
  }

  WarpShare* const shares = shared_memory<WarpShare>();
  WarpShare& own = shares[warp()];
  if (lane() == 0) own.largest = softmax.largest, own.total = softmax.total;
#pragma unroll
  for (int j = 0; j < kLaneColumns; ++j) own.sums[j * kWarpSize + lane()] = softmax.sums[j];
  __syncthreads();

  float largest = -INFINITY, sum = 0, total = 0;
  for (int w = 0; w < kBlockWarps; ++w) largest = fmaxf(largest, shares[w].largest);
  for (int w = 0; w < kBlockWarps; ++w) {
    const float shrink = expf(shares[w].largest - largest);
    total = fmaf(shares[w].total, shrink, total);
    sum = fmaf(shares[w].sums[threadIdx.x], shrink, sum);
  }
  const int64_t col = first_col + threadIdx.x;
  if (col < op.y.cols) op.y.row(sequence)[col] = start == end ? 0 : sum / total;
  if (first_col > 0) return;
  for (int64_t t = start + threadIdx.x; t < end; t += kBlockThreads) {
    op.weights.data[t] = expf(op.weights.data[t] - largest) / total;
  }
}

}  // namespace

template <>
void run(Context& context, const Attention& op) {
  const int64_t slices = divide_up(op.values.cols, kSlice);
  launch(context, attention_kernel,
         {op.offsets.sequences() * slices, kBlockThreads, kBlockWarps * sizeof(WarpShare)}, op,
         static_cast<int>(slices));
}

// Given y, the tokens are independent, so a warp takes each.
template <>
void run(Context& context, const AttentionBackward& op) {
  float* const dsums = context.scratch<float>(op.values.rows);
  for_each_warp(context, op.values.rows, [=] __device__(int64_t t) {
    const int64_t sequence = sequence_of(op.offsets, t);
    const float *const y = op.y.row(sequence), *const dy = op.dy.row(sequence);
    const float weight = op.weights.data[t], squashed = op.bias ? score_of(op, sequence, t) : 0;
    const float dsum = weight * fmaf(-squashed, squashed, 1) * sum_across(op.values.cols, [&](int64_t c) {
                         return dy[c] * (op.values.row(t)[c] - y[c]);
                       });
    if (lane() == 0) dsums[t] = dsum;
    fill(op.dvalues.row(t), 0, op.values.cols, [&](int64_t c) { return weight * dy[c]; });
    fill(op.dkeys.row(t), 0, op.keys.cols, [&](int64_t i) {
      const float u = op.bias ? 0 : tanhf(op.keys.row(t)[i]);
      return dsum * op.context_of(sequence)[i] * fmaf(-u, u, 1);
    });
  });
  if (op.dbias) sum_columns(context, op.keys.rows, 1, Elements{dsums, 1}, op.dbias.data);
  const auto term = [=] __device__(int64_t t, int64_t i) { return dsums[t] * key_of(op, op.keys.row(t)[i]); };
  if (op.context.rows == 1) return sum_columns(context, op.keys.rows, op.keys.cols, term, op.dcontext.data);
  sum_segments(context, op.context.rows, op.keys.cols, Listed{op.offsets.data}, term, op.dcontext.data);
}

}  // namespace sentishift::cuda
