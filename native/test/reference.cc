// Written from the contracts' comments. It shares no arithmetic with the kernels but the random bits, which
// are themselves a contract.
#include "test/reference.h"

#include "ops/random.h"

namespace sentishift::test {
namespace {

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

double dot(const Tensor& a, int64_t a_row, const Tensor& b, int64_t b_row) {
  double sum = 0;
  for (int64_t i = 0; i < a.cols; ++i) sum += a(a_row, i) * b(b_row, i);
  return sum;
}

double log_sum_exp(const double* first, int64_t count) {
  const double largest = *std::max_element(first, first + count);
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += std::exp(first[i] - largest);
  return largest + std::log(sum);
}

double log_sum_exp(const Tensor& x, int64_t row) { return log_sum_exp(&x.values[row * x.cols], x.cols); }

Expected zeros_like(const Tensor& x, double least_scale = 0) { return {x.rows, x.cols, least_scale}; }

Expected starting_from(const Tensor& x) {
  Expected copy = zeros_like(x);
  copy.values = x.values;
  return copy;
}

// A result whose element (r, i) is `value(r, i)`.
template <class Value>
Expected tabulate(int64_t rows, int64_t cols, const Value& value) {
  Expected y(rows, cols);
  for (int64_t r = 0; r < rows; ++r) {
    for (int64_t i = 0; i < cols; ++i) y(r, i) = value(r, i);
  }
  return y;
}

// Calls `body(sequence, start, end)`.
template <class Body>
void each_sequence(const Case& c, const Body& body) {
  const Integers& offsets = c.indices.at("offsets");
  for (size_t s = 0; s + 1 < offsets.size(); ++s) body(static_cast<int64_t>(s), offsets[s], offsets[s + 1]);
}

double random_unit(const Case& c, int64_t position) {
  const auto seed = static_cast<uint32_t>(c.numbers.at("seed"));
  return std::ldexp(random_bits(seed, static_cast<uint32_t>(position)) >> 8, -24);
}

Results uniform(const Case& c) {
  const double low = c.numbers.at("low"), high = c.numbers.at("high");
  const Tensor& y = c.expected.at("y");  // Only its shape says how many to draw.
  return {{"y", tabulate(y.rows, y.cols, [&](int64_t r, int64_t i) {
             return low + (high - low) * random_unit(c, r * y.cols + i);
           })}};
}

Results combine(const Case& c) {
  const Tensor &a = c.tensors.at("a"), *b = c.find("b");
  const double alpha = c.numbers.at("alpha"), beta = c.numbers.at("beta");
  return {{"y", tabulate(a.rows, a.cols, [&](int64_t r, int64_t i) {
             return alpha * a(r, i) + (b ? beta * (*b)(r, i) : 0);
           })}};
}

Results dropout(const Case& c) {
  const Tensor& x = c.tensors.at("x");
  const double rate = c.numbers.at("rate");
  return {{"y", tabulate(x.rows, x.cols, [&](int64_t r, int64_t i) {
             return random_unit(c, r * x.cols + i) < rate ? 0 : x(r, i) / (1 - rate);
           })}};
}

Expected product(const Tensor& x, const Tensor& weight, const Tensor* bias) {
  Expected y(x.rows, weight.rows);
  for (int64_t r = 0; r < x.rows; ++r) {
    for (int64_t o = 0; o < weight.rows; ++o) {
      for (int64_t i = 0; i < x.cols; ++i) y.add(r, o, x(r, i) * weight(o, i));
      if (bias) y.add(r, o, (*bias)(0, o));
    }
  }
  return y;
}

// The gradients of x[r] · weight[o], given that of the product.
void dot_backward(double dy, const Tensor& x, int64_t r, const Tensor& weight, int64_t o, Expected& dx,
                  Expected& dweight) {
  for (int64_t i = 0; i < x.cols; ++i) {
    dx.add(r, i, dy * weight(o, i));
    dweight.add(o, i, dy * x(r, i));
  }
}

Results linear(const Case& c) {
  return {{"y", product(c.tensors.at("x"), c.tensors.at("weight"), c.find("bias"))}};
}

Results linear_backward(const Case& c) {
  const Tensor &x = c.tensors.at("x"), &weight = c.tensors.at("weight"), &dy = c.tensors.at("dy");
  Expected dx = zeros_like(x), dweight = zeros_like(weight), dbias(1, weight.rows);
  for (int64_t r = 0; r < x.rows; ++r) {
    for (int64_t o = 0; o < weight.rows; ++o) {
      dot_backward(dy(r, o), x, r, weight, o, dx, dweight);
      dbias.add(0, o, dy(r, o));
    }
  }
  return {{"dx", dx}, {"dweight", dweight}, {"dbias", dbias}};
}

Results embedding(const Case& c) {
  const Tensor& table = c.tensors.at("table");
  const Integers& ids = c.indices.at("ids");
  return {{"y", tabulate(static_cast<int64_t>(ids.size()), table.cols,
                         [&](int64_t t, int64_t i) { return table(ids[t], i); })}};
}

Results embedding_backward(const Case& c) {
  const Tensor& dy = c.tensors.at("dy");
  const Integers& ids = c.indices.at("ids");
  Expected dtable = zeros_like(c.tensors.at("table"));
  for (int64_t t = 0; t < dy.rows; ++t) {
    for (int64_t i = 0; i < dy.cols; ++i) dtable.add(ids[t], i, dy(t, i));
  }
  return {{"dtable", dtable}};
}

// Calls `body(token, filter, word, column)` for each element of the taps that the convolution adds.
template <class Body>
void each_tap(const Case& c, int64_t tap_cols, const Body& body) {
  const Integers& ids = c.indices.at("ids");
  const int64_t filters = c.tensors.at("bias").cols, width = tap_cols / filters;
  each_sequence(c, [&](int64_t, int64_t start, int64_t end) {
    for (int64_t t = start; t < end; ++t) {
      for (int64_t k = 0; k < width; ++k) {
        const int64_t u = t + k - width / 2;
        if (u < start || u >= end) continue;
        for (int64_t f = 0; f < filters; ++f) body(t, f, ids[u], k * filters + f);
      }
    }
  });
}

Results convolve(const Case& c, const Tensor& taps) {
  const Tensor& bias = c.tensors.at("bias");
  Expected y = tabulate(static_cast<int64_t>(c.indices.at("ids").size()), bias.cols,
                        [&](int64_t, int64_t f) { return bias(0, f); });
  each_tap(c, taps.cols,
           [&](int64_t t, int64_t f, int64_t word, int64_t at) { y.add(t, f, taps(word, at)); });
  for (double& value : y.values) value = std::max(value, 0.0);
  return {{"y", y}};
}

Results convolution(const Case& c) { return convolve(c, c.tensors.at("taps")); }

Results folded_convolution(const Case& c) {
  return convolve(c, product(c.tensors.at("table"), c.tensors.at("weight"), nullptr));
}

Results convolution_backward(const Case& c) {
  const Tensor &y = c.tensors.at("y"), &dy = c.tensors.at("dy");
  const auto dsum = [&](int64_t t, int64_t f) { return y(t, f) > 0 ? dy(t, f) : 0; };
  Expected dtaps = zeros_like(c.tensors.at("taps")), dbias(1, y.cols);
  each_tap(c, dtaps.cols,
           [&](int64_t t, int64_t f, int64_t word, int64_t at) { dtaps.add(word, at, dsum(t, f)); });
  for (int64_t t = 0; t < y.rows; ++t) {
    for (int64_t f = 0; f < y.cols; ++f) dbias.add(0, f, dsum(t, f));
  }
  return {{"dtaps", dtaps}, {"dbias", dbias}};
}

// One step of one direction, and where its values lie.
struct LstmStep {
  int64_t hidden, direction, token;
  int64_t previous;  // The token read before, or −1.

  int64_t gate(int64_t which, int64_t unit) const { return (4 * direction + which) * hidden + unit; }
  int64_t cell(int64_t unit) const { return (8 + direction) * hidden + unit; }
  int64_t state(int64_t unit) const { return direction * hidden + unit; }
  double previous_cell(const Tensor& saved, int64_t unit) const {
    return previous < 0 ? 0 : saved(previous, cell(unit));
  }
};

std::vector<LstmStep> lstm_steps(const Case& c) {
  const int64_t hidden = c.tensors.at("recurrent").cols;
  std::vector<LstmStep> steps;
  each_sequence(c, [&](int64_t, int64_t start, int64_t end) {
    for (int64_t t = start; t < end; ++t) steps.push_back({hidden, 0, t, t > start ? t - 1 : -1});
    for (int64_t t = end - 1; t >= start; --t) steps.push_back({hidden, 1, t, t + 1 < end ? t + 1 : -1});
  });
  return steps;
}

// The sigmoid's steepest slope: what becomes of an error in a sum of size 1.
constexpr double kGateScale = 0.25;

Results bilstm(const Case& c) {
  const Tensor &x = c.tensors.at("x"), &input = c.tensors.at("input"), &recurrent = c.tensors.at("recurrent"),
               &bias = c.tensors.at("bias");
  const int64_t hidden = recurrent.cols;
  Expected y(x.rows, 2 * hidden, kGateScale), saved(x.rows, 10 * hidden);
  for (const LstmStep& step : lstm_steps(c)) {
    const int64_t t = step.token;
    for (int64_t unit = 0; unit < hidden; ++unit) {
      double gates[4];
      for (int64_t which = 0; which < 4; ++which) {
        const int64_t row = step.gate(which, unit);
        double sum = bias(0, row) + dot(x, t, input, row);
        for (int64_t j = 0; step.previous >= 0 && j < hidden; ++j) {
          sum += y(step.previous, step.state(j)) * recurrent(row, j);
        }
        saved(t, row) = gates[which] = which == 2 ? std::tanh(sum) : sigmoid(sum);
      }
      const auto [i, f, g, o] = gates;
      saved(t, step.cell(unit)) = f * step.previous_cell(saved, unit) + i * g;
      y(t, step.state(unit)) = o * std::tanh(saved(t, step.cell(unit)));
    }
  }
  return {{"y", y}, {"saved", saved}};
}

Results bilstm_backward(const Case& c) {
  const Tensor &x = c.tensors.at("x"), &input = c.tensors.at("input"), &recurrent = c.tensors.at("recurrent"),
               &y = c.tensors.at("y"), &saved = c.tensors.at("saved");
  const int64_t hidden = recurrent.cols;
  const double least = kGateScale * kGateScale;
  Expected dx = zeros_like(x, least), dinput = zeros_like(input, least),
           drecurrent = zeros_like(recurrent, least), dbias(1, input.rows, least),
           used = starting_from(saved);
  Tensor dy = c.tensors.at("dy"), dcells(y.rows, y.cols);
  const std::vector<LstmStep> steps = lstm_steps(c);
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    const int64_t t = step->token;
    for (int64_t unit = 0; unit < hidden; ++unit) {
      const auto gate = [&](int64_t which) { return saved(t, step->gate(which, unit)); };
      const double i = gate(0), f = gate(1), g = gate(2), o = gate(3);
      const double squashed = std::tanh(saved(t, step->cell(unit))), dh = dy(t, step->state(unit));
      const double dc = dcells(t, step->state(unit)) + dh * o * (1 - squashed * squashed);
      if (step->previous >= 0) dcells(step->previous, step->state(unit)) = dc * f;
      const double dsums[] = {dc * g * i * (1 - i), dc * step->previous_cell(saved, unit) * f * (1 - f),
                              dc * i * (1 - g * g), dh * squashed * o * (1 - o)};
      for (int64_t which = 0; which < 4; ++which) {
        const int64_t row = step->gate(which, unit);
        const double dsum = used(t, row) = dsums[which];
        dbias.add(0, row, dsum);
        dot_backward(dsum, x, t, input, row, dx, dinput);
        for (int64_t j = 0; step->previous >= 0 && j < hidden; ++j) {
          drecurrent.add(row, j, dsum * y(step->previous, step->state(j)));
          dy(step->previous, step->state(j)) += dsum * recurrent(row, j);
        }
      }
    }
  }
  return {{"dx", dx}, {"dinput", dinput}, {"drecurrent", drecurrent}, {"dbias", dbias}, {"saved", used}};
}

Tensor squashed_keys(const Case& c) {
  Tensor keys = c.tensors.at("keys");
  for (double& key : keys.values) key = std::tanh(key);
  return keys;
}

Results attention(const Case& c) {
  const Tensor& values = c.tensors.at("values");
  const Expected scores = product(squashed_keys(c), c.tensors.at("context"), nullptr);
  // An error in a score is a relative error in its weight, so large scores allow larger errors.
  const double least = kGateScale * scores.scale();
  Expected y(static_cast<int64_t>(c.indices.at("offsets").size()) - 1, values.cols, least),
      weights(values.rows, 1, least);
  each_sequence(c, [&](int64_t s, int64_t start, int64_t end) {
    if (start == end) return;
    const double log_total = log_sum_exp(&scores.values[start], end - start);
    for (int64_t t = start; t < end; ++t) {
      weights(t, 0) = std::exp(scores(t, 0) - log_total);
      for (int64_t i = 0; i < values.cols; ++i) y.add(s, i, weights(t, 0) * values(t, i));
    }
  });
  return {{"y", y}, {"weights", weights}};
}

Results attention_backward(const Case& c) {
  const Tensor &values = c.tensors.at("values"), &context = c.tensors.at("context"), &y = c.tensors.at("y"),
               &weights = c.tensors.at("weights"), &dy = c.tensors.at("dy"), keys = squashed_keys(c);
  Expected dvalues = zeros_like(values), dkeys = zeros_like(keys), dcontext = zeros_like(context);
  each_sequence(c, [&](int64_t s, int64_t start, int64_t end) {
    for (int64_t t = start; t < end; ++t) {
      for (int64_t i = 0; i < values.cols; ++i) dvalues(t, i) = weights(t, 0) * dy(s, i);
      // These two cancel where one token has all the weight, so they stay separate terms.
      for (const double dscore : {weights(t, 0) * dot(dy, s, values, t), -weights(t, 0) * dot(dy, s, y, s)}) {
        for (int64_t i = 0; i < keys.cols; ++i) {
          dkeys.add(t, i, dscore * context(0, i) * (1 - keys(t, i) * keys(t, i)));
          dcontext.add(0, i, dscore * keys(t, i));
        }
      }
    }
  });
  return {{"dvalues", dvalues}, {"dkeys", dkeys}, {"dcontext", dcontext}};
}

Expected probabilities(const Tensor& logits) {
  Expected y = zeros_like(logits);
  for (int64_t r = 0; r < y.rows; ++r) {
    const double log_total = log_sum_exp(logits, r);
    for (int64_t i = 0; i < y.cols; ++i) y(r, i) = std::exp(logits(r, i) - log_total);
  }
  return y;
}

Results softmax(const Case& c) { return {{"y", probabilities(c.tensors.at("logits"))}}; }

Results cross_entropy(const Case& c) {
  const Tensor& logits = c.tensors.at("logits");
  const Integers& labels = c.indices.at("labels");
  const auto rows = static_cast<double>(logits.rows);
  Expected loss(1, 1);
  for (int64_t r = 0; r < logits.rows; ++r) {
    loss.add(0, 0, log_sum_exp(logits, r) / rows);
    loss.add(0, 0, -logits(r, labels[r]) / rows);
  }
  return {{"loss", loss}};
}

Results cross_entropy_backward(const Case& c) {
  const Tensor y = probabilities(c.tensors.at("logits"));
  const Integers& labels = c.indices.at("labels");
  const double dloss = c.tensors.at("dloss")(0, 0), rows = static_cast<double>(y.rows);
  Expected dlogits = zeros_like(y);
  for (int64_t r = 0; r < y.rows; ++r) {
    for (int64_t i = 0; i < y.cols; ++i) dlogits.add(r, i, dloss * y(r, i) / rows);
    dlogits.add(r, labels[r], -dloss / rows);
  }
  return {{"dlogits", dlogits}};
}

Results squared_norm(const Case& c) {
  Expected total = starting_from(c.tensors.at("total"));
  for (const double x : c.tensors.at("x").values) total.add(0, 0, x * x);
  return {{"total", total}};
}

// The weights, less `change(g, row, column)` wherever the gradient covers them.
template <class Change>
Expected update(const Case& c, const Change& change) {
  const Tensor &gradient = c.tensors.at("gradient"), *squared_norm = c.find("squaredNorm");
  const double norm = squared_norm ? std::sqrt((*squared_norm)(0, 0)) : 0, limit = c.numbers.at("clipNorm");
  const double clip = norm > limit ? limit / norm : 1, decay = c.numbers.at("decay");
  Expected weight = starting_from(c.tensors.at("weight"));
  for (int64_t r = 0; r < gradient.rows; ++r) {
    const int64_t row = c.indices.count("rows") ? c.indices.at("rows")[r] : r;
    for (int64_t i = 0; i < weight.cols; ++i) {
      weight.add(row, i, -change(clip * gradient(r, i) + decay * weight(row, i), row, i));
    }
  }
  return weight;
}

Results sgd(const Case& c) {
  const double rate = c.numbers.at("rate"), momentum = c.numbers.at("momentum");
  if (!c.find("velocity"))
    return {{"weight", update(c, [&](double g, int64_t, int64_t) { return rate * g; })}};
  Expected velocity = starting_from(c.tensors.at("velocity"));
  const Expected weight = update(c, [&](double g, int64_t r, int64_t i) {
    velocity(r, i) = momentum * velocity(r, i) + g;
    return rate * velocity(r, i);
  });
  return {{"weight", weight}, {"velocity", velocity}};
}

Results adam(const Case& c) {
  const double rate = c.numbers.at("rate"), beta1 = c.numbers.at("beta1"), beta2 = c.numbers.at("beta2"),
               epsilon = c.numbers.at("epsilon"), step = c.numbers.at("step");
  Expected mean = starting_from(c.tensors.at("mean")), variance = starting_from(c.tensors.at("variance"));
  const Expected weight = update(c, [&](double g, int64_t r, int64_t i) {
    mean(r, i) = beta1 * mean(r, i) + (1 - beta1) * g;
    variance(r, i) = beta2 * variance(r, i) + (1 - beta2) * g * g;
    return rate * mean(r, i) / (1 - std::pow(beta1, step)) /
           (std::sqrt(variance(r, i) / (1 - std::pow(beta2, step))) + epsilon);
  });
  return {{"weight", weight}, {"mean", mean}, {"variance", variance}};
}

// Only the part that leaves nothing to chance: neighbours, with no negatives and no thinning.
// random_test.cc measures the rest.
Results skip_gram(const Case& c) {
  const Integers& ids = c.indices.at("ids");
  const Tensor& counts = c.tensors.at("counts");
  Expected input = starting_from(c.tensors.at("input")), output = starting_from(c.tensors.at("output"));
  const auto train = [&](int64_t centre, int64_t target) {
    const double step = c.numbers.at("rate") * (1 - sigmoid(dot(input, centre, output, target)));
    for (int64_t i = 0; i < input.cols; ++i) {
      const double before = input(centre, i);
      input.add(centre, i, step * output(target, i));
      output.add(target, i, step * before);
    }
  };
  each_sequence(c, [&](int64_t, int64_t start, int64_t end) {
    for (int64_t t = start, previous = -1; t < end; ++t) {
      if (counts(ids[t], 0) == 0) continue;
      if (previous >= 0) train(previous, ids[t]), train(ids[t], previous);
      previous = ids[t];
    }
  });
  return {{"input", input}, {"output", output}};
}

Results reference(const Case& c) {
  static const std::map<std::string, Results (*)(const Case&)> kReferences = {
      {"uniform", uniform},
      {"combine", combine},
      {"dropout", dropout},
      {"linear", linear},
      {"linearBackward", linear_backward},
      {"embedding", embedding},
      {"embeddingBackward", embedding_backward},
      {"convolution", convolution},
      {"convolutionBackward", convolution_backward},
      {"foldedConvolution", folded_convolution},
      {"biLstm", bilstm},
      {"biLstmBackward", bilstm_backward},
      {"attention", attention},
      {"attentionBackward", attention_backward},
      {"softmax", softmax},
      {"crossEntropy", cross_entropy},
      {"crossEntropyBackward", cross_entropy_backward},
      {"squaredNorm", squared_norm},
      {"sgd", sgd},
      {"adam", adam},
      {"skipGram", skip_gram}};
  return kReferences.at(c.operation)(c);
}

}  // namespace

Case solved(Case c) {
  c.expected = reference(c);
  return c;
}

std::string forward_of(const std::string& operation) {
  const size_t suffix = operation.rfind("Backward");
  return suffix == std::string::npos ? "" : operation.substr(0, suffix);
}

// The gradient of an operand `x` is called `dx`, so names alone pair them.
Case by_differences(Case backward) {
  constexpr double kStep = 1e-5;
  Case forward = backward;
  forward.operation = forward_of(backward.operation);
  const auto objective = [&] {
    double sum = 0;
    for (const auto& [name, result] : reference(forward)) {
      const Tensor* gradient = forward.find("d" + name);
      for (size_t i = 0; gradient && i < result.values.size(); ++i)
        sum += gradient->values[i] * result.values[i];
    }
    return sum;
  };
  for (auto& [name, operand] : forward.tensors) {
    if (!backward.expected.count("d" + name)) continue;
    for (size_t i = 0; i < operand.values.size(); ++i) {
      const double value = operand.values[i];
      operand.values[i] = value + kStep;
      const double above = objective();
      operand.values[i] = value - kStep;
      backward.expected.at("d" + name).values[i] = (above - objective()) / (2 * kStep);
      operand.values[i] = value;
    }
  }
  return backward;
}

}  // namespace sentishift::test
