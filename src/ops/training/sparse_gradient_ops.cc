// What an eager optimizer does to a sparse gradient before it writes anything, in one op: checks it
// against its variable, and sums the rows that share an index.
#include "framework/common_effects.h"
#include "ops/array/gather.h"
#include "ops/array/group_rows.h"
#include "ops/array/scatter.h"
#include "ops/state/variable_access.h"

namespace tensorloom {
namespace {

void CheckAndSumRowsShape(ShapeContext& c) {
  const Shape variable = VariableInputShape(c);
  variable.RequireRankAtLeast(1, "A variable with a sparse gradient");
  const Shape values = variable.WithDim(0, c.InputWithRank(2, 1).dim(0));
  TL_REQUIRE(c.input(1).IsCompatibleWith(values), "The gradient's values must have shape ", values,
             ", but have shape ", c.input(1));
  const Shape dense = c.ShapeValue(3);
  TL_REQUIRE(dense.IsCompatibleWith(variable), "The gradient has dense shape ", dense,
             ", but its variable has shape ", variable);
  c.SetOutput(0, values.WithDim(0, kUnknownDim));
  c.SetOutput(1, {kUnknownDim});
}

void CheckAndSumRowsKernel(KernelContext& c) {
  const Tensor& values = c.input(1);
  const Tensor& indices = c.input(2);
  const Tensor rows = CheckIndices(indices, VariableInput(c).Read(values.dtype()).dim(0));
  std::vector<uint32_t> groups(rows.size());
  const std::vector<uint32_t> firsts = GroupRows(rows, groups);
  if (firsts.size() == groups.size()) {
    c.SetOutput(0, values);
    c.SetOutput(1, indices);
    return;
  }
  const auto count = static_cast<int64_t>(firsts.size());
  const Tensor positions =
      Tensor::FromBytes(DType::kInt32, {count}, std::as_bytes(std::span(firsts)));
  Tensor& sums = c.Allocate(0, values.shape().WithDim(0, count));
  GatherInto(values, positions, 0, 0, sums);
  GatherInto(indices, positions, 0, 0, c.Allocate(1, {count}));
  for (const uint32_t first : firsts) groups[first] = kSkippedRow;
  ScatterRows(ScatterMode::kAdd, groups, values, sums);
}

}  // namespace

void RegisterSparseGradientOps(OpRegistry& registry) {
  registry.Add("_CheckAndSumRows")
      .SetShape(CheckAndSumRowsShape)
      .SetKernel(CheckAndSumRowsKernel)
      .SetNotDifferentiable()
      .SetEffects(kReadsVariable);
}

}  // namespace tensorloom
