#include "addon/operations.h"

#include <stdexcept>
#include <type_traits>

namespace sentishift::addon {
namespace {

template <class Field>
constexpr bool kIsOptional = false;
template <class Operand>
constexpr bool kIsOptional<Optional<Operand>> = true;

struct Binder {
  const Napi::Object& operands;
  const Handles& handles;
  Stream::Owners owners;

  template <class Field>
  void operator()(const char* name, Field& field) {
    const Napi::Value value = operands.Get(name);
    if (kIsOptional<Field> && value.IsUndefined()) return;
    if constexpr (std::is_same_v<Field, float>) {
      field = to_float(name, value);
    } else if constexpr (std::is_same_v<Field, uint32_t>) {
      field = static_cast<uint32_t>(to_integer(name, value, 0, UINT32_MAX));
    } else if constexpr (std::is_same_v<Field, Precision>) {
      field = to_precision(name, value);
    } else {
      auto owner =
          handles.get<std::conditional_t<std::is_base_of_v<Matrix, Field>, Buffer, IndexList>>(name, value);
      field = owner->template as<Field>();
      owners.push_back(std::move(owner));
    }
  }
};

template <class Op>
void enqueue_as(Binder& binder, Stream& stream) {
  Op op{};
  try {
    op.fields(binder);
    op.check();
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(std::string(Op::kName) + " " + error.what());
  }
  stream.run(op, std::move(binder.owners));
}

template <class... Ops>
struct ByName {
  static bool enqueue(const std::string& name, Binder& binder, Stream& stream) {
    return ((name == Ops::kName && (enqueue_as<Ops>(binder, stream), true)) || ...);
  }
};

}  // namespace

void enqueue(const std::string& name, const Napi::Object& operands, const Handles& handles, Stream& stream) {
  Binder binder{operands, handles, {}};
  if (!WithOperations<ByName>::enqueue(name, binder, stream))
    throw std::invalid_argument("no operation is called " + name);
}

}  // namespace sentishift::addon
