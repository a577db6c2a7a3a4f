// Ops that write slices into a tensor at given indices.
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/array/scatter.h"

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

}  // namespace

void RegisterScatterOps(OpRegistry& registry) {
  using enum ScatterMode;
  registry.Add("ScatterNd").SetShape(ScatterNdShape).SetKernel(ScatterNdKernel);
  const auto add = [&](std::string_view name, KernelFunction kernel) {
    registry.Add(name).SetShape(TensorScatterShape).SetKernel(kernel);
  };
  add("TensorScatterUpdate", TensorScatterKernel<kUpdate>);
  add("TensorScatterAdd", TensorScatterKernel<kAdd>);
  add("TensorScatterSub", TensorScatterKernel<kSub>);
  add("TensorScatterMin", TensorScatterKernel<kMin>);
  add("TensorScatterMax", TensorScatterKernel<kMax>);
}

}  // namespace tensorloom
