// Conversions to and from JavaScript. A wrong value throws std::invalid_argument.
#pragma once

#include <napi.h>

#include <algorithm>
#include <string>
#include <vector>

#include "ops/operands.h"
#include "text/vocabulary.h"

namespace sentishift::addon {

[[noreturn]] void reject(const char* name, const std::string& expected, const Napi::Value& received);

int64_t to_integer(const char* name, const Napi::Value& value, int64_t min, int64_t max);
float to_float(const char* name, const Napi::Value& value);
std::string to_string(const char* name, const Napi::Value& value);
Precision to_precision(const char* name, const Napi::Value& value);
Napi::Array to_array(const char* name, const Napi::Value& value);
Napi::Object to_object(const char* name, const Napi::Value& value);
void append_string(const char* name, const Napi::Value& value, text::Strings& strings);
text::Strings to_strings(const char* name, const Napi::Value& value);

const char* name_of(Precision precision);
Napi::String from_string(Napi::Env env, std::u16string_view string);

inline bool is_typed_array(const Napi::Value& value, napi_typedarray_type type) {
  return value.IsTypedArray() && value.As<Napi::TypedArray>().TypedArrayType() == type;
}

template <class T>
Napi::TypedArrayOf<T> from_vector(Napi::Env env, const std::vector<T>& values) {
  auto array = Napi::TypedArrayOf<T>::New(env, values.size());
  std::copy(values.begin(), values.end(), array.Data());
  return array;
}

}  // namespace sentishift::addon
