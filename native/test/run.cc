#include "test/run.h"

#include <cstring>
#include <future>
#include <stdexcept>

#include "runtime/index_list.h"

namespace sentishift::test {
namespace {

template <class Field>
constexpr bool kIsOptional = false;
template <class Operand>
constexpr bool kIsOptional<Optional<Operand>> = true;

template <class... Ops>
struct Blanks {
  static std::map<std::string, Operation> by_name() { return {{Ops::kName, Ops{}}...}; }
};

const std::map<std::string, Operation>& blanks() {
  static const auto kBlanks = WithOperations<Blanks>::by_name();
  return kBlanks;
}

// An operation's fields, by name and by kind.
struct Fields {
  explicit Fields(Operation& operation) {
    std::visit([&](auto& op) { op.fields(*this); }, operation);
  }

  template <class Field>
  void operator()(const char* name, Field& field) {
    add(name, kIsOptional<Field>, &field);
  }

  struct Entry {
    std::string name;
    bool optional;
    std::variant<Matrix*, Indices*, float*, uint32_t*, Precision*> field;
  };
  std::vector<Entry> entries;

 private:
  void add(const char* name, bool optional, decltype(Entry::field) field) {
    entries.push_back({name, optional, field});
  }
};

}  // namespace

std::vector<std::string> operation_names() {
  std::vector<std::string> names;
  for (const auto& [name, blank] : blanks()) names.push_back(name);
  return names;
}

std::vector<std::string> optional_operands(const std::string& operation) {
  Operation blank = blanks().at(operation);
  const Fields fields(blank);
  std::vector<std::string> names;
  for (const auto& entry : fields.entries) {
    if (entry.optional) names.push_back(entry.name);
  }
  return names;
}

Buffers upload(Backend& backend, const Case& c, bool guarded) {
  constexpr int64_t kLeastGuard = 64;
  Operation blank = blanks().at(c.operation);
  const Fields fields(blank);
  Buffers buffers;
  for (const auto& entry : fields.entries) {
    const Tensor* x = c.find(entry.name);
    if (!x) continue;
    const int64_t rows = x->rows + (guarded ? 1 + kLeastGuard / x->cols : 0);
    const size_t given = c.tensors.count(entry.name) ? x->values.size() : 0;
    buffers[entry.name] = backend.upload(rows, x->cols, [&](float* data) {
      std::fill(std::copy_n(x->values.begin(), given, data), data + rows * x->cols, kUntouched);
    });
  }
  return buffers;
}

Operation checked(const Case& c, Precision precision, const Buffers& buffers, Stream::Owners& owners) {
  Operation operation = blanks().at(c.operation);
  const Fields fields(operation);
  for (const auto& [name, optional, field] : fields.entries) {
    if (optional && !c.find(name) && !c.indices.count(name)) continue;
    if (auto* const* matrix = std::get_if<Matrix*>(&field)) {
      **matrix = buffers.at(name)->as<Matrix>();
      (*matrix)->rows = c.find(name)->rows;  // Without the guard rows.
      owners.push_back(buffers.at(name));
    } else if (auto* const* indices = std::get_if<Indices*>(&field)) {
      const auto list = std::make_shared<IndexList>(c.indices.at(name));
      **indices = list->as<Indices>();
      owners.push_back(list);
    } else if (auto* const* number = std::get_if<float*>(&field)) {
      **number = c.numbers.at(name);
    } else if (auto* const* whole = std::get_if<uint32_t*>(&field)) {
      **whole = static_cast<uint32_t>(c.numbers.at(name));
    } else {
      *std::get<Precision*>(field) = precision;
    }
  }
  std::visit([](const auto& op) { op.check(); }, operation);
  return operation;
}

void enqueue(Stream& stream, const Case& c, const Buffers& buffers, Precision precision) {
  Stream::Owners owners;
  const Operation operation = checked(c, precision, buffers, owners);
  stream.run(operation, std::move(owners));
}

Floats read(Stream& stream, const Buffers& buffers) {
  std::vector<std::shared_ptr<Buffer>> list;
  for (const auto& [name, buffer] : buffers) list.push_back(buffer);
  using Reply = std::pair<Stream::Values, std::exception_ptr>;
  const auto promise = std::make_shared<std::promise<Reply>>();
  std::future<Reply> reply = promise->get_future();
  stream.read(std::move(list), [promise](Stream::Values values, std::exception_ptr failure) {
    promise->set_value({std::move(values), std::move(failure)});
  });
  auto [values, failure] = reply.get();
  if (failure) std::rethrow_exception(failure);
  Floats floats;
  size_t next = 0;
  for (const auto& [name, buffer] : buffers) floats[name] = std::move(values.at(next++));
  return floats;
}

Floats run(Backend& backend, const Case& c, Precision precision, const Buffers& shared) {
  Buffers buffers = upload(backend, c), written;
  for (auto& [name, buffer] : buffers) {
    if (c.expected.count(name)) {
      written[name] = buffer;
    } else if (shared.count(name)) {
      buffer = shared.at(name);
    }
  }
  const auto stream = backend.stream(true);
  enqueue(*stream, c, buffers, precision);
  return read(*stream, written);
}

std::string difference(const Floats& a, const Floats& b) {
  if (a.size() != b.size()) return "the number of tensors";
  const auto bits = [](float value) {
    uint32_t word = 0;
    std::memcpy(&word, &value, sizeof word);
    return word;
  };
  for (const auto& [name, values] : a) {
    const std::vector<float>& others = b.at(name);
    const auto [here, there] = std::mismatch(values.begin(), values.end(), others.begin(), others.end(),
                                             [&](float x, float y) { return bits(x) == bits(y); });
    if (here != values.end() || there != others.end()) {
      return name + "[" + std::to_string(here - values.begin()) + "]";
    }
  }
  return "";
}

}  // namespace sentishift::test
