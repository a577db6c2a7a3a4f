// Changes an encoded protobuf message field by field, without knowing its schema.
#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <string_view>

namespace tensorloom::fuzz {

class WireMutator {
 public:
  explicit WireMutator(unsigned seed) : random_(seed) {}

  size_t Below(size_t limit) { return random_() % limit; }
  bool OneIn(size_t count) { return Below(count) == 0; }

  // A few fields are changed, or taken from elsewhere in the message or from `donor`.
  std::string MutateMessage(std::string_view message, std::string_view donor = {});
  void MutateBytes(std::string& bytes);
  void MutateName(std::string& name);
  uint64_t MutateNumber(uint64_t number);

 private:
  std::mt19937 random_;
};

inline std::string_view TextOf(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// Hands a mutation to libFuzzer. Returns its size, or `otherwise` if it does not fit.
size_t Deliver(std::string_view bytes, std::span<uint8_t> to, size_t otherwise);

}  // namespace tensorloom::fuzz
