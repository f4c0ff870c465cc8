#pragma once

#include <string>

#include "runtime/backend.h"

namespace sentishift::test {

// A back end under test.
struct Target {
  static constexpr size_t kAmpleMemory = size_t{1} << 30;

  std::string name;
  std::function<std::unique_ptr<Backend>(int threads, size_t memory_limit)> factory;

  std::unique_ptr<Backend> make(int threads, size_t memory_limit = kAmpleMemory) const {
    return factory(threads, memory_limit);
  }
};

// Each test program defines this, best first.
std::vector<Target> targets();

}  // namespace sentishift::test
