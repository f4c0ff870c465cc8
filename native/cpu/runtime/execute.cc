#include "cpu/runtime/execute.h"

#include <algorithm>
#include <numeric>
#include <type_traits>

#include "cpu/runtime/buffer.h"
#include "cpu/runtime/flush_denormals.h"

namespace sentishift::cpu {
namespace {

// About what it costs to wake a thread and warm its cache.
constexpr int64_t kCyclesWorthSharing = 150'000;

class OperationContext final : public Context {
 public:
  explicit OperationContext(const Machine& machine) : machine_(machine) {}

  int threads() const override { return machine_.threads.size(); }
  MemoryPool& memory() override { return machine_.memory; }

  void parallel(int64_t tasks, int64_t cycles, Callback<int64_t> task) override {
    if (tasks > 1 && threads() > 1 && cycles >= kCyclesWorthSharing) {
      machine_.threads.parallel(tasks, task);
    } else {
      for (int64_t index = 0; index < tasks; ++index) task(index);
    }
  }

  void* form_of(const Matrix& source, const Form& form, Callback<void*, bool> prepare) override {
    const std::shared_ptr<CpuBuffer::KeptForm> kept = CpuBuffer::of(source).form(form);
    in_use_.push_back(kept);
    const std::lock_guard lock(kept->mutex);
    prepare(kept->memory.as<void>(), !kept->prepared);
    kept->prepared = true;
    return kept->memory.as<void>();
  }

  void order_by_length(const Offsets& offsets, int32_t* order) override {
    std::iota(order, order + offsets.sequences(), 0);
    std::sort(order, order + offsets.sequences(),
              [&](int32_t a, int32_t b) { return offsets.length(a) > offsets.length(b); });
  }

 private:
  const Machine& machine_;
  // Another stream may write a source matrix meanwhile; that must not free a form under the kernel.
  std::vector<std::shared_ptr<CpuBuffer::KeptForm>> in_use_;
};

template <class Op>
void execute_as(const Machine& machine, Op& op) {
  op.fields([](const char*, auto& field) {
    using Field = std::decay_t<decltype(field)>;
    if constexpr (std::is_base_of_v<Matrix, Field>) {
      if (field) field.data = CpuBuffer::of(field).data(std::is_base_of_v<Out, Field>);
    }
  });
  OperationContext context(machine);
  static_cast<const Kernel<Op>&>(machine.instruction_set.kernels).run(context, op);
  op.fields([](const char*, auto& field) {
    using Field = std::decay_t<decltype(field)>;
    if constexpr (std::is_base_of_v<Out, Field> || std::is_base_of_v<InOut, Field>) {
      if (field) CpuBuffer::of(field).mark_written();
    }
  });
}

}  // namespace

void execute(const Machine& machine, Operation& operation) {
  [[maybe_unused]] const FlushDenormals flush;
  std::visit([&](auto& op) { execute_as(machine, op); }, operation);
}

}  // namespace sentishift::cpu
