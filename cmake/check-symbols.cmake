# Fails unless OBJECT, the kernels for the instruction set ISA, exports its table and nothing else. The linker
# keeps one copy of a weak function, and if that is the AVX-512 one, older processors crash in it.
execute_process(COMMAND ${NM} --defined-only --extern-only --demangle ${OBJECT}
  OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)

# What compilers emit for exceptions is the same under any flags.
string(REGEX REPLACE "[^\n]* (DW\\.ref\\.__gxx_personality_v0|_+clang_call_terminate)\n" "" listing "${listing}")
if(NOT listing MATCHES "^[0-9a-f]+ [DRS] sentishift::cpu::${ISA}\n$")
  message(FATAL_ERROR "Expected only the table sentishift::cpu::${ISA}, found:\n${listing}")
endif()
