// The hash functions whose results TensorFlow's models depend on.
#pragma once

#include <cstdint>
#include <string_view>

namespace tensorloom {

// FarmHash.
uint64_t Fingerprint64(std::string_view bytes);
uint64_t CombineFingerprints(uint64_t first, uint64_t second);
// SipHash-2-4.
uint64_t KeyedHash(uint64_t key0, uint64_t key1, std::string_view bytes);
// MurmurHash64A with TensorFlow's seed.
uint64_t LegacyHash(std::string_view bytes);

}  // namespace tensorloom
