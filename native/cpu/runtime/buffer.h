#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "cpu/runtime/context.h"
#include "cpu/runtime/memory_pool.h"
#include "runtime/backend.h"

namespace sentishift::cpu {

class CpuBuffer final : public Buffer {
 public:
  struct KeptForm {
    KeptForm(MemoryPool& pool, const Form& form, uint64_t also_from_version)
        : layout(form.layout),
          precision(form.precision),
          also_from_version(also_from_version),
          memory(pool, form.bytes) {}

    const Form::Layout layout;
    const Precision precision;
    const uint64_t also_from_version;
    const Block memory;
    std::mutex mutex;
    bool prepared = false;
  };

  CpuBuffer(std::shared_ptr<MemoryPool> pool, int64_t rows, int64_t cols);

  static CpuBuffer& of(const Matrix& matrix) { return *static_cast<CpuBuffer*>(matrix.buffer); }

  // Takes memory on first use, and zeroes it unless the caller is about to write all of it.
  float* data(bool will_overwrite);
  // Forgets the forms worked out from the old values.
  void mark_written();
  std::shared_ptr<KeptForm> form(const Form& form);

 private:
  uint64_t version();

  const std::shared_ptr<MemoryPool> pool_;
  std::mutex mutex_;
  std::optional<Block> block_;
  std::vector<std::shared_ptr<KeptForm>> forms_;
  uint64_t version_;  // No two buffers, and no two states of one, share a version.
};

}  // namespace sentishift::cpu
