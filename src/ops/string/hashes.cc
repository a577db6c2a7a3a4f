#include "ops/string/hashes.h"

#include <farmhash.h>
#include <highwayhash/sip_hash.h>

#include <cstring>

namespace tensorloom {
namespace {

constexpr uint64_t kMurmurFactor = 0xc6a4a7935bd1e995;

uint64_t FoldHighBits(uint64_t value) { return value ^ (value >> 47); }

uint64_t Absorb(uint64_t state, uint64_t word) {
  return (state ^ (FoldHighBits(word * kMurmurFactor) * kMurmurFactor)) * kMurmurFactor;
}

uint64_t Finish(uint64_t state) { return FoldHighBits(FoldHighBits(state) * kMurmurFactor); }

}  // namespace

uint64_t Fingerprint64(std::string_view bytes) {
  return util::Fingerprint64(bytes.data(), bytes.size());
}

uint64_t CombineFingerprints(uint64_t first, uint64_t second) {
  return Finish(Absorb(first ^ kMurmurFactor, second));
}

uint64_t KeyedHash(uint64_t key0, uint64_t key1, std::string_view bytes) {
  const highwayhash::SipHashState::Key key = {key0, key1};
  return highwayhash::SipHash(key, bytes.empty() ? "" : bytes.data(), bytes.size());
}

uint64_t LegacyHash(std::string_view bytes) {
  uint64_t state = 0xDECAFCAFFE ^ (bytes.size() * kMurmurFactor);
  while (!bytes.empty()) {
    uint64_t word = 0;
    const size_t size = std::min(bytes.size(), sizeof word);
    std::memcpy(&word, bytes.data(), size);
    state = size == sizeof word ? Absorb(state, word) : (state ^ word) * kMurmurFactor;
    bytes.remove_prefix(size);
  }
  return Finish(state);
}

}  // namespace tensorloom
