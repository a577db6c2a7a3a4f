// Parts of vectors, in pieces: a memcpy of an unknown size is a slow call into the engine.
#include "compute/int8/bytes.h"

namespace tensorloom::simd {

I8x16 LoadFewBytes(const uint8_t* from, size_t count) {
  const size_t whole = count & 8;
  uint64_t rest = 0;
  for (size_t i = count; i > whole; --i) rest = rest << 8 | from[i - 1];
  return reinterpret_cast<I8x16>(whole ? U64x2{LoadAs<uint64_t>(from), rest} : U64x2{rest, 0});
}

void StoreFewBytes(uint8_t* to, I8x16 v, size_t count) {
  uint64_t rest = reinterpret_cast<U64x2>(v)[0];
  if (count & 8) {
    StoreAs(to, rest);
    to += 8;
    rest = reinterpret_cast<U64x2>(v)[1];
  }
  if (count & 4) {
    StoreAs(to, static_cast<uint32_t>(rest));
    to += 4;
    rest >>= 32;
  }
  if (count & 2) {
    StoreAs(to, static_cast<uint16_t>(rest));
    to += 2;
    rest >>= 16;
  }
  if (count & 1) *to = static_cast<uint8_t>(rest);
}

}  // namespace tensorloom::simd
