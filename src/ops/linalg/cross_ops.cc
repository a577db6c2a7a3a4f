// The cross product of vectors in three dimensions.
#include "autodiff/gradient.h"
#include "compute/plain_products.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

void CrossShape(ShapeContext& c) {
  const Shape shape = MergeShapes(c.input(0), c.input(1), "The shapes of a and b");
  shape.RequireRankAtLeast(1, "a");
  c.SetOutput(0, shape.WithDim(-1, MergeDims(shape.dim(-1), 3, "The last dimension and 3")));
}

void CrossKernel(KernelContext& c) {
  Tensor& output = c.Allocate(0);
  Dispatch(kWideReals, output.dtype(), [&]<class Element>() {
    using T = Wrapping<Element>;
    for (size_t first = 0; first < output.size(); first += 3) {
      const T* a = c.input(0).data<T>() + first;
      const T* b = c.input(1).data<T>() + first;
      T* product = output.mutable_data<T>() + first;
      product[0] = a[1] * b[2] - a[2] * b[1];
      product[1] = a[2] * b[0] - a[0] * b[2];
      product[2] = a[0] * b[1] - a[1] * b[0];
    }
  });
}

void CrossGradient(GradientContext& c) {
  if (c.needs(0)) c.Set(0, Emit("Cross", {c.input(1), c.upstream()}));
  if (c.needs(1)) c.Set(1, Emit("Cross", {c.upstream(), c.input(0)}));
}

}  // namespace

void RegisterCrossOps(OpRegistry& registry) {
  registry.Add("Cross")
      .SetShape(CrossShape)
      .SetKernel(CrossKernel, Widen::kAll)
      .SetGradient(CrossGradient);
}

}  // namespace tensorloom
