// A task runs one direction of a few sequences of like length from end to end, so the weights stay in its L2
// and no step needs a barrier. A panel holds one vector of units for each of the four gates, so a tile of
// sums is all that its cells need.
#pragma once

#include "cpu/product/multiply.h"
#include "cpu/product/weight_gradient.h"
#include "cpu/simd/gate_maths.h"
#include "ops/bilstm.h"

namespace sentishift::cpu {
namespace {

constexpr int64_t kGroupSize = 6;

// Up to kGroupSize sequences, longest first, so that those still running at any step come first.
struct LstmGroup {
  int64_t direction, size;
  int64_t first[kGroupSize], length[kGroupSize];

  int64_t running_at(int64_t step) const {
    int64_t count = size;
    while (count > 0 && length[count - 1] <= step) --count;
    return count;
  }
  int64_t token(int64_t member, int64_t step) const { return first[member] + (direction ? -step : step); }
};

template <Precision P, class Body>
void parallel_groups(Context& context, const BiLstmOperands& op, const Body& body) {
  const int64_t sequences = op.offsets.sequences();
  const Block order(context.memory(), sequences * sizeof(int32_t));
  context.order_by_length(op.offsets, order.as<int32_t>());
  const int64_t cycles = product_cycles<P>(op.x.rows, op.input.rows, op.x.cols + op.hidden());
  context.parallel(2 * divide_up(sequences, kGroupSize), cycles, [&](int64_t task) {
    const int64_t skipped = task / 2 * kGroupSize;
    LstmGroup group{task % 2, min(kGroupSize, sequences - skipped), {}, {}};
    for (int64_t m = 0; m < group.size; ++m) {
      const int64_t sequence = order.as<int32_t>()[skipped + m];
      group.first[m] = group.direction ? op.offsets.end(sequence) - 1 : op.offsets.start(sequence);
      group.length[m] = op.offsets.length(sequence);
    }
    body(group);
  });
}

template <Precision P>
Panels<P> pack_gates(Context& context, const Matrix& weight) {
  const int64_t hidden = weight.rows / 8, panels = divide_up(hidden, kLanes);
  return pack_transposed<P>(context, weight, Form::kGateColumns, 2 * panels, [&](int64_t column, float*) {
    const int64_t panel = column / kPanelWidth, gate = column % kPanelWidth / kLanes;
    const int64_t unit = panel % panels * kLanes + column % kLanes;
    return unit < hidden ? weight.row((panel / panels * 4 + gate) * hidden + unit) : nullptr;
  });
}

// The inputs as cells, made once for both directions.
template <Precision P>
class EncodedRows {
 public:
  EncodedRows(Context& context, const Matrix& x)
      : x_(x),
        room_(P == Precision::kFp32 ? 0 : room_for<P>(x.cols)),
        cells_(context.memory(), x.rows * room_ * sizeof(Cell)),
        scales_(context.memory(), x.rows * sizeof(RowScale)) {
    if (P == Precision::kFp32) return;
    parallel_ranges(context, x.rows, x.cols, [&](int64_t start, int64_t end) {
      for (int64_t t = start; t < end; ++t)
        encode_row<P>(x.row(t), x.cols, cells_.as<Cell>() + t * room_, scales_.as<RowScale>()[t]);
    });
  }

  const Cell* row(int64_t t) const {
    return P == Precision::kFp32 ? reinterpret_cast<const Cell*>(x_.row(t)) : cells_.as<Cell>() + t * room_;
  }
  RowScale scale(int64_t t) const { return P == Precision::kInt8 ? scales_.as<RowScale>()[t] : RowScale{}; }

 private:
  const Matrix x_;
  const int64_t room_;
  const Block cells_, scales_;
};

template <Precision P>
void forward_group(Context& context, const BiLstm& op, const EncodedRows<P>& inputs, const Panels<P> input,
                   const Panels<P> recurrent, const LstmGroup& group) {
  const int64_t hidden = op.hidden(), padded = round_up(hidden, kLanes), direction = group.direction;
  const int64_t h_room = room_for<P>(hidden);
  const Block cell_memory(context.memory(), kGroupSize * padded * sizeof(float));
  const Block sum_memory(context.memory(), padded / kLanes * kGroupSize * sizeof(TileRow<P>));
  // Two copies of h: later panels still read the old one.
  const Block h_memory(context.memory(), 2 * kGroupSize * h_room * sizeof(Cell));
  float* const cells = cell_memory.as<float>();
  const float* const bias = op.bias.data + direction * 4 * hidden;
  Cell* h[2][kGroupSize];
  for (int64_t m = 0; m < kGroupSize; ++m) {
    for (int64_t copy = 0; copy < 2; ++copy)
      h[copy][m] = h_memory.as<Cell>() + (copy * kGroupSize + m) * h_room;
    for (int64_t unit = 0; unit < hidden; unit += kLanes) put_unit<P>(h[0][m], unit, Vec{});
  }
  zero(cells, kGroupSize * padded);

  // A tile with few rows waits on the weights, so the inputs of as many steps as fit share one.
  const Cell* x[kGroupSize];
  RowScale x_scales[kGroupSize] = {};
  int64_t x_rows = 0, x_used = 0;

  for (int64_t step = 0, running = 0; step < group.length[0]; ++step, x_used += running) {
    running = group.running_at(step);
    const bool new_inputs = x_used == x_rows;
    if (new_inputs) {
      x_rows = x_used = 0;
      for (int64_t s = step; s < group.length[0] && x_rows + group.running_at(s) <= kGroupSize; ++s) {
        for (int64_t m = 0, count = group.running_at(s); m < count; ++m, ++x_rows) {
          x[x_rows] = inputs.row(group.token(m, s));
          x_scales[x_rows] = inputs.scale(group.token(m, s));
          if (s + 1 < group.length[m])
            prefetch(reinterpret_cast<const float*>(inputs.row(group.token(m, s + 1))), input.depth);
        }
      }
    }
    float *y[kGroupSize], *saved[kGroupSize];
    for (int64_t m = 0; m < running; ++m) {
      y[m] = op.y.row(group.token(m, step)) + direction * hidden;
      saved[m] = op.saved ? op.saved.row(group.token(m, step)) : nullptr;
    }
    for (int64_t unit = 0; unit < hidden; unit += kLanes) {
      const int64_t panel = (direction * padded + unit) / kLanes, left = hidden - unit;
      // Sums that no later step needs all take the first place, which stays in L1.
      TileRow<P>* const from_x =
          sum_memory.as<TileRow<P>>() + (x_rows == running ? 0 : unit / kLanes * kGroupSize);
      TileRow<P> from_h[kGroupSize];
      if (new_inputs) multiply_rows<P>(x_rows, x, 1, input[panel], input.depth, from_x);
      multiply_rows<P>(running, h[step % 2], 1, recurrent[panel], recurrent.depth, from_h);

      // All the gates and then the cells, so that neighbouring work is independent.
      Vec gates[4][kGroupSize], base[4];
      ColumnScale<P> x_column[4], h_column[4];
#pragma GCC unroll 4
      for (int64_t g = 0; g < 4; ++g) {
        x_column[g] = input.scale(panel, g);
        h_column[g] = recurrent.scale(panel, g);
        base[g] = load(bias + g * hidden + unit, left);
      }
#pragma GCC unroll 1
      for (int64_t m = 0; m < running; ++m) {
#pragma GCC unroll 4
        for (int64_t g = 0; g < 4; ++g) {
          const Vec sum = x_column[g].add(h_column[g].add(base[g], from_h[m][g], kUnitScale),
                                          from_x[x_used + m][g], x_scales[x_used + m]);
          gates[g][m] = g == 2 ? gate_tanh<P>(sum) : gate_sigmoid<P>(sum);
        }
      }
      for (int64_t m = 0; m < running; ++m) {
        const LstmGates<Vec> gate{gates[0][m], gates[1][m], gates[2][m], gates[3][m]};
        const Vec cell = gate.next_cell(load(cells + m * padded + unit));
        const Vec state = gate.output * gate_tanh<P>(cell);
        store(cells + m * padded + unit, cell);
        put_unit<P>(h[(step + 1) % 2][m], unit, state);
        store(y[m] + unit, state, left);
        if (P == Precision::kInt8 || !saved[m]) continue;
        for (int64_t g = 0; g < 4; ++g)
          store(saved[m] + (direction * 4 + g) * hidden + unit, gates[g][m], left);
        store(saved[m] + (8 + direction) * hidden + unit, cell, left);
      }
    }
  }
}

inline void run(Context& context, const BiLstm& op) {
  with_precision(op.precision, [&](auto tag) {
    constexpr Precision P = tag.kValue;
    const Panels<P> input = pack_gates<P>(context, op.input),
                    recurrent = pack_gates<P>(context, op.recurrent);
    const EncodedRows<P> inputs(context, op.x);
    parallel_groups<P>(context, op, [&](const LstmGroup& group) {
      forward_group<P>(context, op, inputs, input, recurrent, group);
    });
  });
}

// Replaces the group's saved gates by their gradients, from its last step to its first.
template <Precision P>
void backward_group(Context& context, const BiLstmBackward& op, const Panels<P> recurrent,
                    const LstmGroup& group) {
  const int64_t hidden = op.hidden(), padded = round_up(hidden, kPanelWidth), direction = group.direction;
  const int64_t gates_at = direction * 4 * hidden, cell_at = (8 + direction) * hidden,
                room = room_for<P>(4 * hidden);
  const Block encoded(context.memory(), kGroupSize * room * sizeof(Cell));
  const Block carried(context.memory(), 2 * kGroupSize * padded * sizeof(float));
  float *const dhidden = carried.as<float>(), *const dcells = dhidden + kGroupSize * padded;
  zero(dhidden, 2 * kGroupSize * padded);

  for (int64_t step = group.length[0] - 1; step >= 0; --step) {
    const int64_t running = group.running_at(step);
    const Cell* dgates[kGroupSize];
    for (int64_t m = 0; m < running; ++m) {
      const int64_t token = group.token(m, step);
      float* const gates = op.saved.row(token) + gates_at;
      const float* const cell = op.saved.row(token) + cell_at;
      const float* const previous = step > 0 ? op.saved.row(group.token(m, step - 1)) + cell_at : nullptr;
      const float* const dy = op.dy.row(token) + direction * hidden;
      for (int64_t unit = 0; unit < hidden; unit += kLanes) {
        const int64_t left = hidden - unit, at = m * padded + unit;
        const auto gate = [&](int64_t g) { return gates + g * hidden + unit; };
        const LstmGates<Vec> values{load(gate(0), left), load(gate(1), left), load(gate(2), left),
                                    load(gate(3), left)};
        Vec dcell = load(dcells + at);
        const LstmGates<Vec> gradients =
            values.backward(load(dy + unit, left) + load(dhidden + at), dcell,
                            tanh<P>(load(cell + unit, left)), previous ? load(previous + unit, left) : Vec{});
        store(dcells + at, dcell);
        store(gate(0), gradients.input, left);
        store(gate(1), gradients.forget, left);
        store(gate(2), gradients.candidate, left);
        store(gate(3), gradients.output, left);
      }
      RowScale unused;
      dgates[m] = encode_row<P>(gates, 4 * hidden, encoded.as<Cell>() + m * room, unused);
    }
    if (step == 0) break;
    for (int64_t m = 0; m < running; ++m) {
      const int64_t token = group.token(m, step - 1);
      prefetch(op.saved.row(token) + gates_at, 4 * hidden);
      prefetch(op.dy.row(token) + direction * hidden, hidden);
      if (step > 1) prefetch(op.saved.row(group.token(m, step - 2)) + cell_at, hidden);
    }
    for (int64_t unit = 0; unit < hidden; unit += kPanelWidth) {
      TileRow<P> sums[kGroupSize];
      multiply_rows<P>(running, dgates, 1, recurrent[unit / kPanelWidth], recurrent.depth, sums);
      for (int64_t m = 0; m < running; ++m)
        __builtin_memcpy(dhidden + m * padded + unit, sums[m], sizeof sums[m]);
    }
  }
}

// For each token, the state that a direction had before it.
class PreviousStates {
 public:
  PreviousStates(Context& context, const Matrix& y, const Offsets& offsets)
      : y_(y), tokens_(context.memory(), 2 * y.rows * sizeof(int32_t)) {
    int32_t *const before = tokens_.as<int32_t>(), *const after = before + y.rows;
    for (int64_t s = 0; s < offsets.sequences(); ++s) {
      for (int32_t start = offsets.data[s], end = offsets.data[s + 1], t = start; t < end; ++t) {
        before[t] = t > start ? t - 1 : -1;
        after[t] = t + 1 < end ? t + 1 : -1;
      }
    }
  }

  Rows of(int64_t direction) const {
    return {y_.data + direction * y_.cols / 2, y_.cols, y_.cols / 2,
            tokens_.as<int32_t>() + direction * y_.rows};
  }

 private:
  const Matrix y_;
  const Block tokens_;
};

template <Precision P>
void backward(Context& context, const BiLstmBackward& op) {
  const int64_t hidden = op.hidden(), tokens = op.x.rows;
  const Panels<P> recurrent[2] = {
      pack_plain<P>(context, op.recurrent, Form::kGateRows, 0, 4 * hidden),
      pack_plain<P>(context, op.recurrent, Form::kBackwardGateRows, 4 * hidden, 8 * hidden)};
  parallel_groups<P>(context, op, [&](const LstmGroup& group) {
    backward_group<P>(context, op, recurrent[group.direction], group);
  });

  const Rows dgates = rows_of(op.saved).columns(0, 8 * hidden);
  if (op.dx)
    multiply<P>(context, dgates, pack_plain<P>(context, op.input, Form::kRows, 0, 8 * hidden), nullptr,
                op.dx);

  if (!op.dinput) return;
  const PreviousStates previous(context, op.y, op.offsets);
  for (int64_t direction = 0; direction < 2; ++direction) {
    const int64_t first = direction * 4 * hidden;
    const GradientTerm terms[2] = {{rows_of(op.x), op.dinput.row(first)},
                                   {previous.of(direction), op.drecurrent.row(first)}};
    weight_gradients<P>(context, dgates.columns(first, 4 * hidden), tokens, terms, 2, op.dbias.data + first);
  }
}

inline void run(Context& context, const BiLstmBackward& op) {
  with_float_precision(op.precision, [&](auto tag) { backward<tag.kValue>(context, op); });
}

}  // namespace
}  // namespace sentishift::cpu
