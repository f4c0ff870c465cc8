#pragma once

#include "test/case.h"

namespace sentishift::test {

// Fills in `expected` with every result that the operation can give, by plain float64 loops.
Case solved(Case c);

// The operation that `operation` is the backward pass of, or nothing.
std::string forward_of(const std::string& operation);

// Replaces the values of a solved backward case's gradients by central differences of the forward reference.
Case by_differences(Case backward);

}  // namespace sentishift::test
