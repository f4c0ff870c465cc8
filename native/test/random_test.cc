// What operations draw at random must follow the distribution that their contracts state.
#include <gtest/gtest.h>

#include <numeric>

#include "test/run.h"
#include "test/targets.h"

namespace sentishift::test {
namespace {

// Five standard deviations. The seeds are fixed, so a pass is no matter of luck.
void expect_share(double hits, double draws, double chance) {
  EXPECT_NEAR(hits, draws * chance, 5 * std::sqrt(draws * chance * (1 - chance)) + 0.5);
}

class Draws : public testing::TestWithParam<size_t> {
 protected:
  static constexpr int64_t kCount = 100'000;

  std::vector<float> draw(const char* operation, const std::map<std::string, float>& numbers) const {
    Case c{operation, "", {{"x", Tensor(1, kCount, 3)}}, {}, numbers};
    c.expected = {{"y", {1, kCount}}};
    return run(*backend_, c).at("y");
  }

  // Trains on many copies of one sequence, and returns how often each word (row) met each other (column) as a
  // context, less how often as a negative. Output vectors are one-hot, input vectors start at zero and the
  // rate is tiny, so each sample adds half the rate to one element, or takes it away.
  static constexpr int32_t kCopies = 2000;
  Tensor meetings(const Integers& sequence, const std::vector<double>& counts,
                  const std::map<std::string, float>& numbers) const {
    constexpr float kRate = 0x1p-30F;
    const auto words = static_cast<int64_t>(counts.size());
    Case c{"skipGram", "", {{"counts", {words, 1}}, {"input", {words, words}}, {"output", {words, words}}}};
    c.tensors["counts"].values = counts;
    for (int64_t word = 0; word < words; ++word) c.tensors["output"](word, word) = 1;
    Integers &ids = c.indices["ids"], &offsets = c.indices["offsets"] = {0};
    for (int32_t copy = 0; copy < kCopies; ++copy) {
      ids.insert(ids.end(), sequence.begin(), sequence.end());
      offsets.push_back(static_cast<int32_t>(ids.size()));
    }
    c.numbers = numbers;
    c.numbers.insert({{"window", 1}, {"negatives", 0}, {"subsample", 0}, {"seed", 3}, {"rate", kRate}});
    c.expected = {{"input", {words, words}}};
    const std::vector<float> input = run(*backend_, c).at("input");
    Tensor met(words, words);
    std::transform(input.begin(), input.end(), met.values.begin(), [](float x) { return 2 * x / kRate; });
    return met;
  }

  const std::unique_ptr<Backend> backend_ = targets()[GetParam()].make(2);
};

TEST_P(Draws, UniformFillsItsRangeEvenly) {
  std::map<int, double> quarters;
  for (const float value : draw("uniform", {{"low", -1}, {"high", 3}, {"seed", 0}})) {
    ASSERT_TRUE(-1 <= value && value <= 3) << value;
    ++quarters[static_cast<int>(4 * (value + 1))];
  }
  for (int quarter = 0; quarter < 16; ++quarter) expect_share(quarters[quarter], kCount, 1.0 / 16);
}

TEST_P(Draws, DropoutZeroesItsShareAndScalesTheRest) {
  const std::vector<float> y = draw("dropout", {{"rate", 0.25F}, {"seed", 1}});
  const auto count = [&](double value) {
    return std::count_if(y.begin(), y.end(), [&](float x) { return std::abs(x - value) < 1e-6; });
  };
  EXPECT_EQ(count(0) + count(4), kCount);
  expect_share(static_cast<double>(count(0)), kCount, 0.25);
}

TEST_P(Draws, DropoutMasksOfNeighbouringSeedsAreUnrelatedEvenWhenShifted) {
  const std::vector<float> first = draw("dropout", {{"rate", 0.5F}, {"seed", 1}}),
                           second = draw("dropout", {{"rate", 0.5F}, {"seed", 2}});
  for (const int64_t shift : {-1, 0, 1}) {
    double same = 0;
    for (int64_t i = 1; i + 1 < kCount; ++i) same += first[i] == second[i + shift];
    expect_share(same, kCount - 2, 0.5);
  }
}

TEST_P(Draws, SkipGramReachesEvenlyUpToItsWindowWithinASequence) {
  constexpr int64_t kWords = 19, kWindow = 4;
  Integers sequence(kWords);
  std::iota(sequence.begin(), sequence.end(), 0);
  const Tensor met = meetings(sequence, std::vector<double>(kWords, 1), {{"window", kWindow}});
  for (int64_t centre = 0; centre < kWords; ++centre) {
    for (int64_t target = 0; target < kWords; ++target) {
      SCOPED_TRACE(testing::Message() << centre << " with " << target);
      const int64_t distance = std::abs(centre - target);
      const int64_t reaches = distance == 0 ? 0 : std::max<int64_t>(kWindow - distance + 1, 0);
      expect_share(met(centre, target), kCopies, static_cast<double>(reaches) / kWindow);
    }
  }
}

TEST_P(Draws, SkipGramDrawsNegativesByCountToThePowerThreeQuarters) {
  constexpr double kNegatives = 5;
  const std::vector<double> counts = {16, 1, 0, 81, 256, 0}, powers = {8, 1, 0, 27, 64, 0};
  const Tensor met = meetings({0, 1}, counts, {{"negatives", kNegatives}});
  for (int64_t word = 0; word < met.cols; ++word) {
    expect_share((word == 1 ? kCopies : 0) - met(0, word), kCopies * kNegatives, powers[word] / 100);
  }
}

TEST_P(Draws, SkipGramThinsOutOnlyFrequentWords) {
  const std::vector<double> counts = {900, 90, 5, 5};
  const auto pairs_kept = [&](int32_t word) {
    return meetings({word, 3}, counts, {{"subsample", 0.01F}})(3, word);
  };
  // word2vec keeps √r + r of a word, where r is the threshold over the word's share.
  expect_share(pairs_kept(0), kCopies, std::sqrt(1.0 / 90) + 1.0 / 90);
  expect_share(pairs_kept(1), kCopies, std::sqrt(1.0 / 9) + 1.0 / 9);
  expect_share(pairs_kept(2), kCopies, 1);
}

INSTANTIATE_TEST_SUITE_P(, Draws, testing::Range<size_t>(0, targets().size()),
                         [](const auto& test) { return targets()[test.param].name; });

}  // namespace
}  // namespace sentishift::test
