#pragma once

#include "cpu/runtime/context.h"
#include "ops/operations.h"

namespace sentishift::cpu {

template <class Operation>
struct Kernel {
  void (*run)(Context&, const Operation&);
};

template <class... Operations>
struct KernelTable : Kernel<Operations>... {};

// One compilation of cpu/kernels.cc.
struct InstructionSet {
  const char* name;
  Precision for_scoring, for_training;  // The quickest that it has.
  WithOperations<KernelTable> kernels;
  // Runs the matrix micro-kernel on data in the L1 cache, and returns the arithmetic operations done.
  double (*exercise)(Precision precision, int64_t repeats);
};

}  // namespace sentishift::cpu
