#include "cpu/runtime/backend.h"

#include <chrono>
#include <deque>
#include <utility>

#include "cpu/runtime/buffer.h"
#include "cpu/runtime/execute.h"

namespace sentishift::cpu {
namespace {

// After this long a stream goes to the back of the line, so that a single text does not wait behind a bulk
// job.
constexpr std::chrono::milliseconds kTimeSlice{1};

class CpuStream final : public Stream, public std::enable_shared_from_this<CpuStream> {
 public:
  CpuStream(const Machine& machine, bool blocking) : machine_(machine), blocking_(blocking) {}

  bool blocking() const override { return blocking_; }

  void run(const Operation& operation, Owners owners) override {
    call([this, operation = operation, owners = std::move(owners)]() mutable {
      attempt([&] { execute(machine_, operation); });
    });
  }

  void read(std::vector<std::shared_ptr<Buffer>> buffers, OnRead on_read) override {
    call([this, buffers = std::move(buffers), on_read = std::move(on_read)]() mutable {
      Values values;
      attempt([&] {
        for (const auto& buffer : buffers) {
          const float* data = static_cast<CpuBuffer&>(*buffer).data(false);
          values.emplace_back(data, data + buffer->rows * buffer->cols);
        }
      });
      buffers.clear();
      on_read(std::move(values), std::exchange(failure_, nullptr));
    });
  }

  void call(std::function<void()> work) override {
    if (blocking_) return work();
    std::unique_lock lock(mutex_);
    queue_.push_back(std::move(work));
    if (std::exchange(scheduled_, true)) return;
    lock.unlock();
    schedule();
  }

 private:
  template <class Work>
  void attempt(const Work& work) {
    if (failure_) return;
    try {
      work();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  void schedule() {
    machine_.threads.post([self = shared_from_this()] { self->take_turn(); });
  }

  void take_turn() {
    const auto deadline = std::chrono::steady_clock::now() + kTimeSlice;
    do {
      std::unique_lock lock(mutex_);
      if (queue_.empty()) {
        scheduled_ = false;
        return;
      }
      const std::function<void()> work = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      work();
    } while (std::chrono::steady_clock::now() < deadline || !machine_.threads.wanted_elsewhere());
    schedule();
  }

  const Machine machine_;
  const bool blocking_;
  std::mutex mutex_;
  std::deque<std::function<void()>> queue_;
  bool scheduled_ = false;
  std::exception_ptr failure_;
};

class CpuBackend final : public Backend {
 public:
  CpuBackend(const InstructionSet& instruction_set, int threads, size_t memory_limit)
      : instruction_set_(instruction_set),
        memory_(std::make_shared<MemoryPool>(memory_limit)),
        threads_(threads) {}

  std::shared_ptr<Buffer> allocate(int64_t rows, int64_t cols) override {
    return std::make_shared<CpuBuffer>(memory_, rows, cols);
  }

  std::shared_ptr<Buffer> upload(int64_t rows, int64_t cols,
                                 const std::function<void(float*)>& write) override {
    auto buffer = std::make_shared<CpuBuffer>(memory_, rows, cols);
    write(buffer->data(true));
    return buffer;
  }

  std::shared_ptr<Stream> stream(bool blocking) override {
    return std::make_shared<CpuStream>(Machine{instruction_set_, *memory_, threads_}, blocking);
  }

  void trim() override { memory_->trim(); }
  size_t bytes_in_use() const override { return memory_->bytes_in_use(); }

 private:
  const InstructionSet& instruction_set_;
  const std::shared_ptr<MemoryPool> memory_;
  ThreadPool threads_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const InstructionSet& instruction_set, int threads,
                                      size_t memory_limit) {
  return std::make_unique<CpuBackend>(instruction_set, threads, memory_limit);
}

}  // namespace sentishift::cpu
