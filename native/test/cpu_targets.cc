#include "cpu/runtime/backend.h"
#include "cpu/runtime/detect.h"
#include "test/targets.h"

namespace sentishift::test {

std::vector<Target> targets() {
  std::vector<Target> all;
  for (const cpu::InstructionSet* set : cpu::supported_instruction_sets()) {
    all.push_back(
        {set->name, [set](int threads, size_t limit) { return cpu::make_backend(*set, threads, limit); }});
  }
  return all;
}

}  // namespace sentishift::test
