// tf.random.Generator, whose variable holds a Philox counter of two words and then a key.
#include "framework/common_effects.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/state/variable_access.h"

namespace tensorloom {
namespace {

constexpr int64_t kStateSize = 3;

void ReadAndSkipShape(ShapeContext& c) {
  for (const int i : {1, 2}) c.RequireScalar(i);
  c.SetOutput(0, {kStateSize});
}

void ReadAndSkipKernel(KernelContext& c) {
  constexpr int64_t kPhilox = 1;
  constexpr int64_t kAutomatic = 3;
  // What TensorFlow reserves for each number that is to be drawn.
  constexpr int kLogBlocksPerSample = 8;
  const int64_t algorithm = c.input(1).ToInt("alg");
  if (algorithm != kPhilox && algorithm != kAutomatic) {
    Fail(Code::kUnimplemented, "Only the Philox generator is supported, but alg is ", algorithm);
  }
  Tensor& state = VariableInput(c).Mutate(DType::kInt64);
  TL_REQUIRE(state.rank() == 1 && state.dim(0) >= kStateSize, "The state must be a vector of ",
             kStateSize, " or more elements, but has shape ", state.shape());
  c.SetOutput(0, state.View(0, {kStateSize}).Clone());
  const uint64_t step = *c.input(2).data<uint64_t>() << kLogBlocksPerSample;
  auto* counter = state.mutable_data<uint64_t>();
  counter[0] += step;
  if (counter[0] < step) ++counter[1];
}

}  // namespace

void RegisterGeneratorOps(OpRegistry& registry) {
  registry.Add("RngReadAndSkip")
      .SetShape(ReadAndSkipShape)
      .SetKernel(ReadAndSkipKernel)
      .SetNotDifferentiable()
      .SetEffects(kUpdatesVariable);
}

}  // namespace tensorloom
