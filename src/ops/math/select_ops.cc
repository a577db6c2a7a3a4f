// Ops that take each element from one of two tensors, as a condition says.
#include "ops/math/elementwise.h"
#include "ops/math/elementwise_gpu.h"
#include "ops/math/gradient_rules.h"
#include "ops/math/select.h"

namespace tensorloom {
namespace {

template <class T>
void SelectRow(const RowInput* inputs, void* output, size_t size) {
  const auto* condition = static_cast<const bool*>(inputs[0].data);
  const auto* if_true = static_cast<const T*>(inputs[1].data);
  const auto* if_false = static_cast<const T*>(inputs[2].data);
  const auto step = [&](int input) -> size_t { return inputs[input].is_scalar ? 0 : 1; };
  const size_t steps[] = {step(0), step(1), step(2)};
  for (T *to = static_cast<T*>(output), *end = to + size; to != end; ++to) {
    *to = *(*condition ? if_true : if_false);
    condition += steps[0];
    if_true += steps[1];
    if_false += steps[2];
  }
}

}  // namespace

void SelectVectorRow(const RowInput* inputs, void* output, size_t size) {
  using row_loops::kStep;
  using simd::kLanes;
  if (inputs[0].is_scalar) return SelectRow<uint32_t>(inputs, output, size);
  float copies[2][kStep];
  row_loops::Cursor if_true(inputs[1], true, copies[0]);
  row_loops::Cursor if_false(inputs[2], true, copies[1]);
  const auto* condition = static_cast<const bool*>(inputs[0].data);
  auto* to = static_cast<float*>(output);
  for (; size >= kStep; size -= kStep) {
    for (size_t i = 0; i < kStep; i += kLanes, condition += kLanes, to += kLanes) {
      int32_t bools = 0;
      std::memcpy(&bools, condition, sizeof bools);
      const simd::I32x4 mask = (simd::Splat(bools) & simd::I32x4{1, 1 << 8, 1 << 16, 1 << 24}) != 0;
      simd::Store(to, simd::Select(mask, simd::Load(if_true.at + i), simd::Load(if_false.at + i)));
    }
    if_true.at += if_true.step;
    if_false.at += if_false.step;
  }
  const RowInput rest[] = {
      {condition},
      {inputs[1].is_scalar ? inputs[1].data : if_true.at, inputs[1].is_scalar},
      {inputs[2].is_scalar ? inputs[2].data : if_false.at, inputs[2].is_scalar}};
  SelectRow<uint32_t>(rest, to, size);
}

namespace {

void RunSelect(KernelContext& c, const Tensor& condition) {
  if (condition.size() == 1) {
    const Tensor& chosen = c.input(*condition.data<bool>() ? 1 : 2);
    if (chosen.shape() == c.output_shape(0)) return c.SetOutput(0, chosen);
  }
  RowFunction row = nullptr;
  DispatchWidth(c.input(1).element_size(),
                [&]<class T>() { row = sizeof(T) == 4 ? SelectVectorRow : SelectRow<T>; });
  RunRows(c, row, {&condition, &c.input(1), &c.input(2)});
}

// The condition is a scalar, a vector that picks whole rows, or as large as the values.
void SelectShape(ShapeContext& c) {
  const Shape& condition = c.input(0);
  Shape values = MergeShapes(c.input(1), c.input(2), "the shapes of 't' and 'e'");
  if (condition.rank() == 1) {
    values.RequireRankAtLeast(1, "'t', when the condition is a vector,");
    values = values.WithDim(0, MergeDims(condition.dim(0), values.dim(0),
                                         "the condition's length and the first dimension of 't'"));
  } else if (condition.rank() > 1) {
    values = MergeShapes(condition, values, "the shapes of the condition and 't'");
  }
  c.SetOutput(0, std::move(values));
}

void SelectKernel(KernelContext& c) {
  Dims dims = c.input(0).shape().dims();
  dims.resize(c.input(1).rank(), 1);
  RunSelect(c, c.input(0).Reshaped(Shape(std::move(dims))));
}

void SelectV2Shape(ShapeContext& c) {
  c.SetOutput(0, BroadcastShapes(c.input(0), BroadcastShapes(c.input(1), c.input(2))));
}

void SelectV2Kernel(KernelContext& c) { RunSelect(c, c.input(0)); }

void SelectGradient(GradientContext& c) {
  const Value zeros = ZerosLike(c.output());
  if (c.needs(1)) c.Set(1, Emit("Select", {c.input(0), c.upstream(), zeros}));
  if (c.needs(2)) c.Set(2, Emit("Select", {c.input(0), zeros, c.upstream()}));
}

void SelectV2Gradient(GradientContext& c) {
  for (const int i : {1, 2}) {
    if (c.needs(i)) SetUnbroadcast(c, i, Masked(c.upstream(), c.input(0), i == 1));
  }
}

}  // namespace

void RegisterSelectOps(OpRegistry& registry) {
  registry.Add("Select")
      .SetShape(SelectShape)
      .SetKernel(SelectKernel)
      .SetGradient(SelectGradient)
      .SetGpu(kGpuSelect);
  registry.Add("SelectV2")
      .SetShape(SelectV2Shape)
      .SetKernel(SelectV2Kernel)
      .SetGradient(SelectV2Gradient)
      .SetGpu(kGpuElementwise);
}

}  // namespace tensorloom
