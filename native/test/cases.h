#pragma once

#include "test/case.h"

namespace sentishift::test {

// The solved cases of an operation; throws if it has none. The first is small and has every optional operand.
const std::vector<Case>& cases_of(const std::string& operation);

// What the label of a case checked against finite differences ends with.
inline constexpr const char* kByDifferences = ", by differences";

}  // namespace sentishift::test
