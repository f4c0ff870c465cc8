#include "text/unicode.h"

#include <algorithm>
#include <iterator>

namespace sentishift::text {
namespace {

struct KindRun {
  char32_t first;
  CharKind kind;
};

struct FoldRun {
  char32_t first, last;
  uint32_t stride;
  int32_t shift;
};

#include "text/unicode_table.inc"

// The last run that starts at or before `code`, or else the first run.
template <class Runs>
const auto& run_at(const Runs& runs, char32_t code) {
  const auto before = [](char32_t value, const auto& run) { return value < run.first; };
  return *(std::upper_bound(std::begin(runs) + 1, std::end(runs), code, before) - 1);
}

}  // namespace

Char look_up(char32_t code) {
  const FoldRun& fold = run_at(kFoldRuns, code);
  if (fold.first <= code && code <= fold.last && (code - fold.first) % fold.stride == 0) code += fold.shift;
  return {code, run_at(kKindRuns, code).kind};
}

}  // namespace sentishift::text
