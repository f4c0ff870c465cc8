#include "test/ops/making.h"

namespace sentishift::test {
namespace reference {
namespace {

// What the context is multiplied by.
Tensor keys_of(const Case& c) {
  Tensor keys = c.tensors.at("keys");
  for (double& key : keys.values) key = c.find("bias") ? key : std::tanh(key);
  return keys;
}

Expected scores_of(const Case& c) {
  const Tensor keys = keys_of(c), &context = c.tensors.at("context"), *const bias = c.find("bias");
  Expected scores(keys.rows, 1);
  each_sequence(c, [&](int64_t s, int64_t start, int64_t end) {
    for (int64_t t = start; t < end; ++t) {
      for (int64_t i = 0; i < keys.cols; ++i) scores.add(t, 0, keys(t, i) * context(s % context.rows, i));
      if (bias) scores(t, 0) = std::tanh(scores(t, 0) + (*bias)(0, 0));
    }
  });
  return scores;
}

Results attention(const Case& c) {
  const Tensor& values = c.tensors.at("values");
  Expected scores = scores_of(c);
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
               &weights = c.tensors.at("weights"), &dy = c.tensors.at("dy"), keys = keys_of(c),
               scores = scores_of(c);
  const bool interactive = c.find("bias");
  Expected dvalues = zeros_like(values), dkeys = zeros_like(keys), dcontext = zeros_like(context),
           dbias(1, 1);
  each_sequence(c, [&](int64_t s, int64_t start, int64_t end) {
    for (int64_t t = start; t < end; ++t) {
      for (int64_t i = 0; i < values.cols; ++i) dvalues(t, i) = weights(t, 0) * dy(s, i);
      // These two cancel where one token has all the weight, so they stay separate terms.
      for (const double dscore : {weights(t, 0) * dot(dy, s, values, t), -weights(t, 0) * dot(dy, s, y, s)}) {
        const double dsum = interactive ? dscore * (1 - scores(t, 0) * scores(t, 0)) : dscore;
        dbias.add(0, 0, dsum);
        for (int64_t i = 0; i < keys.cols; ++i) {
          dkeys.add(t, i,
                    dsum * context(s % context.rows, i) * (interactive ? 1 : 1 - keys(t, i) * keys(t, i)));
          dcontext.add(s % context.rows, i, dsum * keys(t, i));
        }
      }
    }
  });
  Results results = {{"dvalues", dvalues}, {"dkeys", dkeys}, {"dcontext", dcontext}};
  if (interactive) results["dbias"] = dbias;
  return results;
}

}  // namespace
}  // namespace reference

namespace {

Case attention(const Integers& lengths, int64_t width, int64_t size) {
  Case c = start("attention", kTanhOnly);
  c.indices = {{"offsets", offsets_of(lengths)}};
  const int64_t tokens = c.indices["offsets"].back();
  c.tensors = {
      {"values", random(tokens, width)}, {"keys", random(tokens, size, 2)}, {"context", weights(1, size)}};
  return finish(c);
}

Case interactive(const Integers& lengths, int64_t width, int64_t size) {
  Case c = attention(lengths, width, size);
  c.label += ", interactive";
  c.tensors["context"] = weights(static_cast<int64_t>(lengths.size()), size);
  c.tensors["bias"] = random(1, 1);
  return solved(c);
}

Cases attention_cases() {
  return {interactive(kFew, 7, 5),
          attention(kFew, 7, 5),
          attention(kNone, 3, 2),
          attention(kAllEmpty, 3, 2),
          attention(kOne, 1, 1),
          attention({15, 16, 17}, 16, 17),
          attention(kMany, 33, 16),
          attention(kBulk, 65, 63),
          attention(kNine, 259, 130),
          interactive(kAllEmpty, 3, 2),
          interactive(kBulk, 33, 17),
          interactive(kNine, 259, 130),
          with(attention(kFew, 3, 5), "a context each", {{"context", weights(5, 5)}}),
          with(attention(kFew, 5, 19), "saturated keys", {{"keys", saturating(random(11, 19))}}),
          with(attention(kFew, 5, 3), "large scores", {{"context", random(1, 3, 200)}})};
}

const Listing kListing = {
    {"attention", reference::attention, attention_cases},
    {"attentionBackward", reference::attention_backward, [] { return backward(attention_cases()); }}};

}  // namespace
}  // namespace sentishift::test
