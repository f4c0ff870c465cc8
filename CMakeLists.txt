# The native tests; scripts/test-native.sh runs them. binding.gyp builds the addon from the same sources, with
# the same flags.
cmake_minimum_required(VERSION 3.20)
project(sentishift CXX)

set(SENTISHIFT_SANITIZER "" CACHE STRING "address (with undefined behaviour), thread, or empty for none")

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include_directories(native)
add_compile_options(-ffp-contract=off -fno-math-errno -fvisibility=hidden -Wall -Wextra -Werror)

if(SENTISHIFT_SANITIZER STREQUAL "address")
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(SENTISHIFT_ASAN)
elseif(SENTISHIFT_SANITIZER STREQUAL "thread")
  set(sanitize -fsanitize=thread)
elseif(SENTISHIFT_SANITIZER)
  message(FATAL_ERROR "SENTISHIFT_SANITIZER: expected address or thread, received ${SENTISHIFT_SANITIZER}")
endif()
if(sanitize)
  # Instrumented kernels take several times as long to compile at -O3.
  add_compile_options(${sanitize} -O1 -g1 -fno-omit-frame-pointer)
  add_link_options(${sanitize})
else()
  add_compile_options(-O3)
endif()

enable_testing()
find_package(Threads REQUIRED)

add_library(common STATIC
  native/ops/contract.cc
  native/text/encode.cc
  native/text/tokenizer.cc
  native/text/unicode.cc
  native/text/vocabulary.cc)

add_library(cpu STATIC
  native/cpu/runtime/backend.cc
  native/cpu/runtime/buffer.cc
  native/cpu/runtime/detect.cc
  native/cpu/runtime/execute.cc
  native/cpu/runtime/memory_pool.cc
  native/cpu/runtime/thread_pool.cc)
target_link_libraries(cpu PUBLIC common Threads::Threads)

# The kernels, compiled for the instruction set `isa` with the flags that follow it.
function(add_kernels isa)
  add_library(${isa} OBJECT native/cpu/kernels.cc)
  target_compile_definitions(${isa} PRIVATE SENTISHIFT_ISA=${isa})
  target_compile_options(${isa} PRIVATE ${ARGN})
  target_sources(cpu PRIVATE $<TARGET_OBJECTS:${isa}>)
  # A sanitizer adds symbols of its own.
  if(NOT sanitize)
    add_test(NAME symbols_${isa}
      COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DISA=${isa} -DOBJECT=$<TARGET_OBJECTS:${isa}>
        -P ${PROJECT_SOURCE_DIR}/cmake/check-symbols.cmake)
  endif()
endfunction()

add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2_flags -mavx2 -mfma)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
  add_kernels(avx2 ${avx2_flags})
  add_kernels(avx512 ${avx512_flags})
  add_kernels(avx512vnni ${avx512_flags} -mavx512vnni)
  add_kernels(avx512bf16 ${avx512_flags} -mavx512vnni -mavx512bf16)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_kernels(neon -march=armv8.2-a+dotprod)
endif()

add_subdirectory(native/test)
