if(GOOGLETEST_SOURCES)
  add_library(googletest STATIC ${GOOGLETEST_SOURCES}/src/gtest-all.cc ${GOOGLETEST_SOURCES}/src/gtest_main.cc)
  target_include_directories(googletest SYSTEM PUBLIC ${GOOGLETEST_SOURCES}/include PRIVATE ${GOOGLETEST_SOURCES})
  target_compile_options(googletest PRIVATE -O0 -w)
  add_library(GTest::gtest_main ALIAS googletest)
else()
  find_package(GTest REQUIRED)
endif()

file(GLOB operations CONFIGURE_DEPENDS ops/*.cc)
add_executable(tests ${operations}
  cases.cc
  contracts_test.cc
  operations_test.cc
  random_test.cc
  run.cc
  runtime_test.cc)
if(SENTISHIFT_BACKEND STREQUAL "cpu")
  target_sources(tests PRIVATE cpu_targets.cc text_test.cc)
  # Only compiled here, and so linted. scripts/fuzz-tokenizer.sh links it.
  add_library(fuzz_tokenizer OBJECT fuzz_tokenizer.cc)
  target_link_libraries(fuzz_tokenizer PRIVATE common)
else()
  target_sources(tests PRIVATE cuda_targets.cc $<$<TARGET_EXISTS:emulator>:emulator/emulator_test.cc>)
endif()
target_link_libraries(tests PRIVATE backend GTest::gtest_main)
add_test(NAME ${SENTISHIFT_BACKEND} COMMAND tests --gtest_brief=1)
# A deadlock must end the run.
set_tests_properties(${SENTISHIFT_BACKEND} PROPERTIES TIMEOUT 1200)
