#include "cpu/runtime/buffer.h"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace sentishift::cpu {
namespace {

uint64_t next_version() {
  static std::atomic<uint64_t> last{0};
  return ++last;
}

}  // namespace

CpuBuffer::CpuBuffer(std::shared_ptr<MemoryPool> pool, int64_t rows, int64_t cols)
    : Buffer(rows, cols), pool_(std::move(pool)), version_(next_version()) {}

float* CpuBuffer::data(bool will_overwrite) {
  const std::lock_guard lock(mutex_);
  if (!block_) {
    const size_t bytes = rows * cols * sizeof(float);
    block_.emplace(*pool_, bytes);
    if (!will_overwrite) std::memset(block_->as<void>(), 0, bytes);
  }
  return block_->as<float>();
}

void CpuBuffer::mark_written() {
  const std::lock_guard lock(mutex_);
  forms_.clear();
  version_ = next_version();
}

uint64_t CpuBuffer::version() {
  const std::lock_guard lock(mutex_);
  return version_;
}

std::shared_ptr<CpuBuffer::KeptForm> CpuBuffer::form(const Form& form) {
  const uint64_t also_from_version = form.also_from ? of(*form.also_from).version() : 0;
  const std::lock_guard lock(mutex_);
  const auto kept = std::find_if(forms_.begin(), forms_.end(), [&](const auto& other) {
    return other->layout == form.layout && other->precision == form.precision;
  });
  if (kept != forms_.end()) {
    if ((*kept)->also_from_version == also_from_version) return *kept;
    forms_.erase(kept);
  }
  return forms_.emplace_back(std::make_shared<KeptForm>(*pool_, form, also_from_version));
}

}  // namespace sentishift::cpu
