#pragma once

#include <map>
#include <mutex>

#include "cpu/runtime/block.h"

namespace sentishift::cpu {

// Keeps freed blocks by size, so that steady work takes no page faults and reuses memory that is still in
// cache.
class MemoryPool {
 public:
  // Asking for more than `limit` bytes in all is an error, where the system would grant it and kill us later.
  explicit MemoryPool(size_t limit) : limit_(limit) {}
  ~MemoryPool() { trim(); }

  void trim();
  size_t bytes_in_use() const;

 private:
  friend class Block;

  // May raise `capacity` to that of a larger idle block.
  void* take(size_t& capacity);
  void give(void* data, size_t capacity);
  void free_idle();

  const size_t limit_;
  mutable std::mutex mutex_;
  std::multimap<size_t, void*> idle_;
  size_t in_use_ = 0;
  size_t idle_bytes_ = 0;
  size_t peak_ = 0;
};

}  // namespace sentishift::cpu
