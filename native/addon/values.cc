#include "addon/values.h"

#include <cmath>
#include <limits>
#include <stdexcept>

namespace sentishift::addon {
namespace {

// Token offsets are 32-bit, and a text has at most a token a unit.
constexpr size_t kMostUnits = size_t{1} << 30;

std::string describe(const Napi::Value& value) {
  if (value.IsString()) return "a string";
  if (value.IsTypedArray()) {
    return "a typed array of " + std::to_string(value.As<Napi::TypedArray>().ElementLength());
  }
  if (value.IsObject()) return "an object";
  return value.IsSymbol() ? "a symbol" : value.ToString().Utf8Value();
}

}  // namespace

void reject(const char* name, const std::string& expected, const Napi::Value& received) {
  throw std::invalid_argument(std::string(name) + ": expected " + expected + ", received " +
                              describe(received));
}

int64_t to_integer(const char* name, const Napi::Value& value, int64_t min, int64_t max) {
  const double number = value.IsNumber() ? value.As<Napi::Number>().DoubleValue() : NAN;
  if (!(static_cast<double>(min) <= number && number <= static_cast<double>(max)) ||
      number != std::floor(number)) {
    reject(name, "a whole number from " + std::to_string(min) + " to " + std::to_string(max), value);
  }
  return static_cast<int64_t>(number);
}

float to_float(const char* name, const Napi::Value& value) {
  const double number = value.IsNumber() ? value.As<Napi::Number>().DoubleValue() : NAN;
  if (!(std::abs(number) <= std::numeric_limits<float>::max())) reject(name, "a finite number", value);
  return static_cast<float>(number);
}

std::string to_string(const char* name, const Napi::Value& value) {
  if (!value.IsString()) reject(name, "a string", value);
  return value.As<Napi::String>().Utf8Value();
}

const char* name_of(Precision precision) {
  constexpr const char* kNames[] = {"fp32", "bf16", "int8"};
  return kNames[static_cast<int>(precision)];
}

Precision to_precision(const char* name, const Napi::Value& value) {
  const std::string text = to_string(name, value);
  for (const Precision precision : {Precision::kFp32, Precision::kBf16, Precision::kInt8}) {
    if (text == name_of(precision)) return precision;
  }
  reject(name, "fp32, bf16 or int8", value);
}

Napi::Array to_array(const char* name, const Napi::Value& value) {
  if (!value.IsArray()) reject(name, "an array", value);
  return value.As<Napi::Array>();
}

Napi::Object to_object(const char* name, const Napi::Value& value) {
  if (!value.IsObject()) reject(name, "an object", value);
  return value.As<Napi::Object>();
}

void append_string(const char* name, const Napi::Value& value, text::Strings& strings) {
  size_t length = 0;
  if (napi_get_value_string_utf16(value.Env(), value, nullptr, 0, &length) != napi_ok)
    reject(name, "a string", value);
  const size_t start = strings.units.size();
  if (start + length > kMostUnits) reject(name, "at most 2^30 characters in all", value);
  // Straight into place; the terminator that Node-API writes lands on the string's own.
  strings.units.resize(start + length);
  napi_get_value_string_utf16(value.Env(), value, strings.units.data() + start, length + 1, nullptr);
  strings.ends.push_back(start + length);
}

text::Strings to_strings(const char* name, const Napi::Value& value) {
  const Napi::Array array = to_array(name, value);
  text::Strings strings;
  for (uint32_t i = 0, count = array.Length(); i < count; ++i) append_string(name, array.Get(i), strings);
  return strings;
}

Napi::String from_string(Napi::Env env, std::u16string_view string) {
  return Napi::String::New(env, string.data(), string.size());
}

}  // namespace sentishift::addon
