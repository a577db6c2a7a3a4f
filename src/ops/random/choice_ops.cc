// Random choices among given things: classes by their logits, and an order of rows.
#include <cmath>
#include <numeric>

#include "base/checked_math.h"
#include "framework/common_effects.h"
#include "ops/array/gather.h"
#include "ops/random/seeding.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

void MultinomialShape(ShapeContext& c) {
  const Shape logits = c.InputWithRank(0, 2);
  TL_REQUIRE(logits.dim(1) != 0, "logits must have at least one class, but has shape ", logits);
  c.RequireScalar(1);
  const std::optional<int64_t> samples = c.IntValue(1);
  TL_REQUIRE(samples.value_or(0) >= 0, "num_samples must not be negative, but is ", *samples);
  CheckSeedInputs(c, 2);
  c.SetOutput(0, {logits.dim(0), samples.value_or(kUnknownDim)});
}

// Turns logits into running totals of their weights. One that is not finite has no weight.
void AccumulateWeights(std::span<double> row) {
  double largest = -INFINITY;
  for (const double logit : row) {
    if (std::isfinite(logit)) largest = std::max(largest, logit);
  }
  double total = 0;
  for (double& logit : row) {
    if (std::isfinite(logit)) total += std::exp(logit - largest);
    logit = total;
  }
}

void MultinomialKernel(KernelContext& c) {
  Tensor output(DType::kInt32, c.output_shape(0));
  if (!output.empty()) {
    const Tensor& logits = c.input(0);
    const auto rows = static_cast<size_t>(logits.dim(0));
    const size_t classes = logits.size() / rows;
    const size_t samples = output.size() / rows;
    // Two words for each sample, whose number is rounded up to a multiple of four.
    const uint64_t reserved_per_row = CeilDiv<uint64_t>(samples, 4) * 8;
    RandomStream stream(GeneratorFor(c, 2, rows * reserved_per_row * kBlocksReservedPerValue));
    auto* chosen = output.mutable_data<int32_t>();
    for (size_t row = 0; row < rows; ++row) {
      Tensor wide = Cast(logits.View(row * classes, {logits.dim(1)}), DType::kFloat64);
      if (!wide.is_exclusive()) wide = wide.Clone();
      const std::span totals = wide.mutable_values<double>();
      AccumulateWeights(totals);
      for (size_t i = 0; i < samples; ++i) {
        const double point = stream.NextDouble() * totals.back();
        *chosen++ = static_cast<int32_t>(std::upper_bound(totals.begin(), totals.end(), point) -
                                         totals.begin());
      }
    }
  }
  c.SetOutput(0, Cast(output, c.output_type(0)));
}

void ShuffleShape(ShapeContext& c) {
  CheckSeedInputs(c, 1);
  UnchangedShape(c);
}

void ShuffleKernel(KernelContext& c) {
  const Tensor& value = c.input(0);
  if (value.size() <= 1 || value.dim(0) <= 1) return c.SetOutput(0, value);
  Tensor order(DType::kInt32, {value.dim(0)});
  const std::span rows = order.mutable_values<int32_t>();
  std::iota(rows.begin(), rows.end(), 0);
  RandomStream stream(GeneratorFor(c, 1, CeilDiv<uint64_t>(rows.size() - 1, 4)));
  for (size_t i = 0; i + 1 < rows.size(); ++i) {
    std::swap(rows[i], rows[i + stream.NextWord() % (rows.size() - i)]);
  }
  GatherInto(value, order, 0, 0, c.Allocate(0));
}

}  // namespace

void RegisterChoiceOps(OpRegistry& registry) {
  const auto add = [&](const char* name, ShapeFunction shape, KernelFunction kernel) -> OpEntry& {
    return registry.Add(name).SetShape(shape).SetKernel(kernel).SetNotDifferentiable();
  };
  add("Multinomial", MultinomialShape, MultinomialKernel).SetEffects(kRandom);
  add("StatelessMultinomial", MultinomialShape, MultinomialKernel);
  add("RandomShuffle", ShuffleShape, ShuffleKernel).SetEffects(kRandom);
  add("StatelessShuffle", ShuffleShape, ShuffleKernel);
}

}  // namespace tensorloom
