// Little-endian numbers and varints in a run of bytes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace tensorloom {

// Refuses a damaged file with DATA_LOSS.
template <class... Args>
void RequireIntact(bool condition, const Args&... message) {
  if (!condition) Fail(Code::kDataLoss, message...);
}

// Reading past the end is DATA_LOSS.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }
  bool at_end() const { return rest_.empty(); }

  std::string_view Take(uint64_t count);
  uint64_t Fixed(int width);
  uint64_t Varint();

 private:
  std::string_view rest_;
};

void AppendFixed(std::string& out, uint64_t value, int width);
void AppendVarint(std::string& out, uint64_t value);

}  // namespace tensorloom
