// Ops that write slices into a tensor at given indices.
#include "autodiff/gradient.h"
#include "base/edition.h"
#include "framework/common_effects.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/array/scatter.h"
#include "ops/array/scatter_gpu.h"

namespace tensorloom {
namespace {

void ScatterNdShape(ShapeContext& c) {
  c.InputWithRank(2, 1);
  const Shape shape = c.ShapeValue(2);
  CheckScatterNdShapes(shape, c.input(0), c.input(1));
  c.SetOutput(0, shape);
}

void ScatterNdKernel(KernelContext& c) {
  Tensor& output = c.AllocateZeros(0);
  ScatterRows(ScatterMode::kAdd, ScatterNdRows(output.shape(), c.input(0), c.attrs()), c.input(1),
              output);
}

void TensorScatterShape(ShapeContext& c) {
  CheckScatterNdShapes(c.input(0), c.input(1), c.input(2));
  c.SetOutput(0, c.input(0));
}

void TensorScatter(KernelContext& c, ScatterMode mode) {
  const std::vector<uint32_t> rows = ScatterNdRows(c.input(0).shape(), c.input(1), c.attrs());
  ScatterRows(mode, rows, c.input(2), c.AllocateFrom(0, 0));
}

template <ScatterMode kMode>
void TensorScatterKernel(KernelContext& c) {
  TensorScatter(c, kMode);
}

void InplaceShape(ShapeContext& c) {
  const Shape& x = c.input(0);
  x.RequireRankAtLeast(1, "x");
  MergeShapes(x.WithDim(0, c.InputWithRank(1, 1).dim(0)), c.input(2), "v and the rows of x at i");
  c.SetOutput(0, x);
}

// Row numbers wrap around. Despite its name, the op changes x only if nothing else can see that.
template <ScatterMode kMode>
void InplaceKernel(KernelContext& c) {
  Tensor& output = c.AllocateFrom(0, 0);
  if (output.empty()) return;
  const int64_t count = output.dim(0);
  std::vector<uint32_t> rows;
  for (const int32_t row : c.input(1).values<int32_t>()) {
    rows.push_back(static_cast<uint32_t>((row % count + count) % count));
  }
  ScatterRows(kMode, rows, c.input(2), output);
}

// Applies a gather or scatter op that treats bad indices as the forward op did.
Value EmitIndexed(const GradientContext& c, std::string_view op,
                  std::initializer_list<Value> inputs) {
  return Emit(op, inputs, c.attrs().Pick({"bad_indices_policy"}));
}

void ScatterNdGradient(GradientContext& c) {
  c.Set(1, EmitIndexed(c, "GatherNd", {c.upstream(), c.input(0)}));
}

// As in TensorFlow, an update that a later one overwrote gets the gradient too.
void UpdateGradient(GradientContext& c) {
  if (c.needs(2)) c.Set(2, EmitIndexed(c, "GatherNd", {c.upstream(), c.input(1)}));
  if (!c.needs(0)) return;
  c.Set(0,
        EmitIndexed(c, "TensorScatterUpdate", {c.upstream(), c.input(1), ZerosLike(c.input(2))}));
}

void AccumulateGradient(GradientContext& c) {
  c.Set(0, c.raw_upstream());
  if (!c.needs(2)) return;
  const Value picked = EmitIndexed(c, "GatherNd", {c.upstream(), c.input(1)});
  c.Set(2, c.op_name() == "TensorScatterSub" ? -picked : picked);
}

// Values that tie for the result share its gradient equally.
void ExtremeGradient(GradientContext& c) {
  const Value& indices = c.input(1);
  const DType dtype = c.output().dtype();
  const Value kept = CastTo(Emit("Equal", {c.input(0), c.output()}), dtype);
  const Value results = EmitIndexed(c, "GatherNd", {c.output(), indices});
  const Value won = CastTo(Emit("Equal", {c.input(2), results}), dtype);
  const Value ties = EmitIndexed(c, "TensorScatterAdd", {kept, indices, won});
  const Value share = c.upstream() / ties;
  if (c.needs(0)) c.Set(0, share * kept);
  if (c.needs(2)) c.Set(2, EmitIndexed(c, "GatherNd", {share, indices}) * won);
}

}  // namespace

void RegisterScatterOps(OpRegistry& registry) {
  using enum ScatterMode;
  registry.Add("ScatterNd")
      .SetShape(ScatterNdShape)
      .SetKernel(ScatterNdKernel)
      .SetGradient(ScatterNdGradient)
      .SetGpu(GpuApplies<"Add", ScatterNdOnGpu>(0b100));
  const auto add = [&](std::string_view name, KernelFunction kernel,
                       GradientFunction gradient) -> OpEntry& {
    return registry.Add(name)
        .SetShape(TensorScatterShape)
        .SetKernel(kernel)
        .SetGradient(gradient)
        .SetEffects(kPatchesInput);
  };
  add("TensorScatterUpdate", TensorScatterKernel<kUpdate>, UpdateGradient)
      .SetGpu(GpuApplies<"Update", TensorScatterOnGpu>());
  add("TensorScatterAdd", TensorScatterKernel<kAdd>, AccumulateGradient)
      .SetGpu(GpuApplies<"Add", TensorScatterOnGpu>());
  if (kLite) return;
  add("TensorScatterSub", TensorScatterKernel<kSub>, AccumulateGradient)
      .SetGpu(GpuApplies<"Sub", TensorScatterOnGpu>());
  add("TensorScatterMin", TensorScatterKernel<kMin>, ExtremeGradient)
      .SetGpu(GpuApplies<"Min", TensorScatterOnGpu>());
  add("TensorScatterMax", TensorScatterKernel<kMax>, ExtremeGradient)
      .SetGpu(GpuApplies<"Max", TensorScatterOnGpu>());
  const auto add_inplace = [&](std::string_view name, KernelFunction kernel) {
    registry.Add(name).SetShape(InplaceShape).SetKernel(kernel).SetEffects(kPatchesInput);
  };
  add_inplace("InplaceUpdate", InplaceKernel<kUpdate>);
  add_inplace("InplaceAdd", InplaceKernel<kAdd>);
  add_inplace("InplaceSub", InplaceKernel<kSub>);
}

}  // namespace tensorloom
