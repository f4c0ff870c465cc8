#pragma once

#include <vector>

#include "cpu/runtime/instruction_set.h"

namespace sentishift::cpu {

// Those that this processor and its operating system can run, best first.
std::vector<const InstructionSet*> supported_instruction_sets();

}  // namespace sentishift::cpu
