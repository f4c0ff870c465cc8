// Runs cases through the `Backend` interface, as the addon does.
#pragma once

#include <limits>

#include "runtime/backend.h"
#include "test/case.h"

namespace sentishift::test {

using Buffers = std::map<std::string, std::shared_ptr<Buffer>>;
using Floats = std::map<std::string, std::vector<float>>;

// Fills outputs and guard rows. Any arithmetic changes a signalling NaN's bits, even adding zero to it.
constexpr float kUntouched = std::numeric_limits<float>::signaling_NaN();

std::vector<std::string> operation_names();
std::vector<std::string> optional_operands(const std::string& operation);

// A buffer for each matrix of the case. With `guarded`, each has rows past the end that the operation is told
// of: AddressSanitizer does not see masked vector loads and stores, but these do.
Buffers upload(Backend& backend, const Case& c, bool guarded = false);

// The case's operation over these buffers. Throws if the contract refuses it.
Operation checked(const Case& c, Precision precision, const Buffers& buffers, Stream::Owners& owners);
void enqueue(Stream& stream, const Case& c, const Buffers& buffers, Precision precision = Precision::kFp32);

// Waits for the stream, and throws its failure.
Floats read(Stream& stream, const Buffers& buffers);

// Returns what the case writes. Operands that it only reads come from `shared` where they are in it.
Floats run(Backend& backend, const Case& c, Precision precision = Precision::kFp32,
           const Buffers& shared = {});

// Nothing if the two have the same bits, or else where they first differ.
std::string difference(const Floats& a, const Floats& b);

}  // namespace sentishift::test
