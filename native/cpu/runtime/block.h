#pragma once

#include <cstddef>

#include "ops/operands.h"

namespace sentishift::cpu {

class MemoryPool;

// Uninitialised memory, aligned to a cache line, that returns to its pool when it goes out of scope.
class Block {
 public:
  Block(MemoryPool& pool, size_t bytes);  // Throws std::bad_alloc.
  ~Block();
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  template <class T>
  SENTISHIFT_INLINE T* as() const {
    return static_cast<T*>(data_);
  }

 private:
  MemoryPool& pool_;
  size_t capacity_;
  void* data_;
};

}  // namespace sentishift::cpu
