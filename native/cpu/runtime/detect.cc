#include "cpu/runtime/detect.h"

#if defined(__aarch64__) && defined(__linux__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

namespace sentishift::cpu {

extern const InstructionSet baseline, avx2, avx512, avx512vnni, avx512bf16, neon;

std::vector<const InstructionSet*> supported_instruction_sets() {
  std::vector<const InstructionSet*> sets;
#if defined(__x86_64__)
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512vl");
  const bool has_vnni = has_avx512 && __builtin_cpu_supports("avx512vnni");
  if (has_vnni && __builtin_cpu_supports("avx512bf16")) sets.push_back(&avx512bf16);
  if (has_vnni) sets.push_back(&avx512vnni);
  if (has_avx512) sets.push_back(&avx512);
  if (has_avx2) sets.push_back(&avx2);
#elif defined(__aarch64__) && defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) sets.push_back(&neon);
#elif defined(__aarch64__) && defined(__APPLE__)
  sets.push_back(&neon);  // Every Apple silicon Mac has the dot-product instructions.
#endif
  sets.push_back(&baseline);
  return sets;
}

}  // namespace sentishift::cpu
