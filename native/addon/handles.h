#pragma once

#include <atomic>
#include <memory>
#include <unordered_map>
#include <variant>

#include "addon/values.h"
#include "runtime/backend.h"
#include "runtime/index_list.h"

namespace sentishift::addon {

// JavaScript holds native objects by number. No number is used twice, so a stale one, or another device's, is
// an error and never another object. Work in flight has its own references, so freeing cannot race with it.
class Handles {
 public:
  // `bytes` is reported to the garbage collector, so that models dropped without closing hurry it along.
  template <class T>
  Napi::Value add(Napi::Env env, std::shared_ptr<T> object, int64_t bytes = 0) {
    const int64_t handle = ++last_;
    objects_.emplace(handle, Entry{std::move(object), bytes});
    if (bytes > 0) Napi::MemoryManagement::AdjustExternalMemory(env, bytes);
    return Napi::Number::New(env, static_cast<double>(handle));
  }

  template <class T>
  std::shared_ptr<T> get(const char* name, const Napi::Value& handle) const {
    const auto found = objects_.find(key(handle));
    const auto* object =
        found == objects_.end() ? nullptr : std::get_if<std::shared_ptr<T>>(&found->second.object);
    if (!object) reject(name, "the handle of an open object of its kind", handle);
    return *object;
  }

  void remove(const Napi::Value& handle) {
    const auto removed = objects_.extract(key(handle));
    if (removed && removed.mapped().bytes > 0) {
      Napi::MemoryManagement::AdjustExternalMemory(handle.Env(), -removed.mapped().bytes);
    }
  }
  void clear() { objects_.clear(); }

 private:
  static int64_t key(const Napi::Value& handle) {
    return handle.IsNumber() ? handle.As<Napi::Number>().Int64Value() : 0;
  }

  struct Entry {
    std::variant<std::shared_ptr<Buffer>, std::shared_ptr<IndexList>, std::shared_ptr<Stream>,
                 std::shared_ptr<text::Vocabulary>>
        object;
    int64_t bytes;
  };

  std::unordered_map<int64_t, Entry> objects_;
  static inline std::atomic<int64_t> last_{0};
};

}  // namespace sentishift::addon
