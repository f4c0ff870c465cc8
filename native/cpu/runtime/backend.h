#pragma once

#include "cpu/runtime/instruction_set.h"
#include "runtime/backend.h"

namespace sentishift::cpu {

// Buffers may outlive the back end; its streams must not be given work once it is gone.
std::unique_ptr<Backend> make_backend(const InstructionSet& instruction_set, int threads,
                                      size_t memory_limit);

}  // namespace sentishift::cpu
