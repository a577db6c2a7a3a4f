#include "compute/int8/dot.h"

namespace tensorloom {
namespace {

Words Probe() {
#ifdef TENSORLOOM_HAS_BYTE_DOT
  // The greatest products of either reading, of which two overflow 16 bits. They are read through
  // `volatile`, since only the processor may answer.
  static volatile int32_t operands[2][4] = {{0x7f7f7f7f, -0x7f7f7f80, -0x7f7f7f80, 0x7f7f7f7f},
                                            {-1, -1, -0x7f7f7f80, -0x7f7f7f80}};
  const auto load = [](const volatile int32_t* v) { return simd::I32x4{v[0], v[1], v[2], v[3]}; };
  const simd::I32x4 sums = ByteDot::Add({}, load(operands[0]), load(operands[1]));
  const auto gives = [&](int all_ones, int top_bit) {
    const simd::I32x4 products = {127 * all_ones, -128 * all_ones, -128 * top_bit, 127 * top_bit};
    return !simd::Any(sums != 4 * products);
  };
  if (gives(255, 128)) return Words::kUnsignedBytes;
  if (gives(-1, -128)) return Words::kSignedBytes;
#endif
  return Words::kPairs;
}

}  // namespace

Words FastestWords() {
  static const Words words = Probe();
  return words;
}

}  // namespace tensorloom
