// Where a random op's generator comes from. A stateful op has the attributes seed and seed2; a
// stateless one has an input `seed`, or the inputs `key`, `counter` and `alg`.
#pragma once

#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/random/philox.h"

namespace tensorloom {

// The number that stands for Philox in an `alg` input.
inline constexpr int32_t kPhiloxAlgorithm = 1;
// How far a stateful op moves on for each value, which leaves room for rejected ones.
inline constexpr uint64_t kBlocksReservedPerValue = 256;

// The state of a stateful op. With both seeds zero, it starts anywhere.
class SeededGenerator {
 public:
  explicit SeededGenerator(const Attrs& attrs);

  // The generator for this run. The next run starts `blocks` further on.
  Philox Reserve(uint64_t blocks);

 private:
  Philox generator_;
};

// For a shape function. A stateless op's seed inputs start at `first`.
void CheckSeedInputs(const ShapeContext& c, int first);

// The generator of either kind of op. Only a stateful one uses `reserved_blocks`.
Philox GeneratorFor(const KernelContext& c, int first, uint64_t reserved_blocks);

}  // namespace tensorloom
