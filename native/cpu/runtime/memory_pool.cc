#include "cpu/runtime/memory_pool.h"

#include <algorithm>
#include <new>
#include <tuple>

#ifdef __linux__
#include <sys/mman.h>
#endif

// Pooling would otherwise hide overruns and stale pointers from AddressSanitizer.
#ifdef SENTISHIFT_ASAN
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(data, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(data, bytes)
#endif

namespace sentishift::cpu {
namespace {

constexpr std::align_val_t kCacheLine{64};
constexpr size_t kMappedBytes = size_t{1} << 18;
constexpr size_t kIdleAllowance = size_t{32} << 20;

// Four sizes between one power of two and the next, so ragged batches keep meeting the same few.
size_t size_class(size_t bytes) {
  size_t step = 64;
  while (step * 8 < bytes) step *= 2;
  return std::max<size_t>((bytes + step - 1) / step, 1) * step;
}

// Large blocks bypass malloc, whose per-thread arenas would hold on to them.
void* system_allocate(size_t bytes) {
#ifdef __linux__
  if (bytes >= kMappedBytes) {
    void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) throw std::bad_alloc();
    madvise(data, bytes, MADV_HUGEPAGE);
    return data;
  }
#endif
  return ::operator new(bytes, kCacheLine);
}

void system_free(void* data, [[maybe_unused]] size_t bytes) {
  ASAN_UNPOISON_MEMORY_REGION(data, bytes);
#ifdef __linux__
  if (bytes >= kMappedBytes) {
    munmap(data, bytes);
    return;
  }
#endif
  ::operator delete(data, kCacheLine);
}

}  // namespace

Block::Block(MemoryPool& pool, size_t bytes)
    : pool_(pool), capacity_(size_class(std::min(bytes, pool.limit_ + 1))), data_(pool.take(capacity_)) {
  ASAN_POISON_MEMORY_REGION(data_, capacity_);
  ASAN_UNPOISON_MEMORY_REGION(data_, bytes);
}

Block::~Block() {
  ASAN_POISON_MEMORY_REGION(data_, capacity_);
  pool_.give(data_, capacity_);
}

void* MemoryPool::take(size_t& capacity) {
  const std::lock_guard lock(mutex_);
  void* data = nullptr;
  const auto found = idle_.lower_bound(capacity);
  if (found != idle_.end() && found->first < 4 * capacity && in_use_ + found->first <= limit_) {
    std::tie(capacity, data) = *found;
    idle_bytes_ -= capacity;
    idle_.erase(found);
  } else {
    if (in_use_ + capacity > limit_) throw std::bad_alloc();
    // The new block can do the work of the next smaller one, so a growing batch leaves no trail behind it.
    if (found != idle_.begin()) {
      const auto [size, memory] = *std::prev(found);
      if (size >= kMappedBytes && capacity < 4 * size) {
        system_free(memory, size);
        idle_bytes_ -= size;
        idle_.erase(std::prev(found));
      }
    }
    // Idle blocks of sizes that no longer occur must not pile up.
    if (in_use_ + idle_bytes_ > 2 * peak_ + kIdleAllowance) free_idle();
    data = system_allocate(capacity);
  }
  in_use_ += capacity;
  peak_ = std::max(peak_, in_use_);
  return data;
}

void MemoryPool::give(void* data, size_t capacity) {
  const std::lock_guard lock(mutex_);
  in_use_ -= capacity;
  idle_bytes_ += capacity;
  // In front of its equals: the block freed last is the likeliest to be in cache.
  idle_.emplace_hint(idle_.lower_bound(capacity), capacity, data);
}

void MemoryPool::free_idle() {
  for (const auto& [capacity, data] : idle_) system_free(data, capacity);
  idle_.clear();
  idle_bytes_ = 0;
}

void MemoryPool::trim() {
  const std::lock_guard lock(mutex_);
  free_idle();
  peak_ = in_use_;
}

size_t MemoryPool::bytes_in_use() const {
  const std::lock_guard lock(mutex_);
  return in_use_;
}

}  // namespace sentishift::cpu
