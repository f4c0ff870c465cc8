#pragma once

#include "addon/handles.h"

namespace sentishift::addon {

// Builds the operation called `name` from an object of handles and numbers, checks it, and adds it to
// `stream`.
void enqueue(const std::string& name, const Napi::Object& operands, const Handles& handles, Stream& stream);

}  // namespace sentishift::addon
