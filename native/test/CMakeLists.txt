if(GOOGLETEST_SOURCES)
  add_library(googletest STATIC ${GOOGLETEST_SOURCES}/src/gtest-all.cc ${GOOGLETEST_SOURCES}/src/gtest_main.cc)
  target_include_directories(googletest SYSTEM PUBLIC ${GOOGLETEST_SOURCES}/include PRIVATE ${GOOGLETEST_SOURCES})
  target_compile_options(googletest PRIVATE -O0 -w)
  add_library(GTest::gtest_main ALIAS googletest)
else()
  find_package(GTest REQUIRED)
endif()

# What any back end must pass. Link it with a definition of `targets()`.
add_library(backend_tests OBJECT
  cases.cc
  contracts_test.cc
  operations_test.cc
  random_test.cc
  reference.cc
  run.cc
  runtime_test.cc)
target_link_libraries(backend_tests PUBLIC common GTest::gtest_main)

add_executable(cpu_tests cpu_targets.cc text_test.cc)
target_link_libraries(cpu_tests PRIVATE backend_tests cpu)
add_test(NAME cpu_tests COMMAND cpu_tests --gtest_brief=1)
# A deadlock must end the run.
set_tests_properties(cpu_tests PROPERTIES TIMEOUT 1200)
