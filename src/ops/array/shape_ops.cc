// Ops that report a tensor's shape or compute with shapes.
#include "base/checked_math.h"
#include "base/edition.h"
#include "framework/common_effects.h"
#include "framework/common_gpu_kernels.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"

namespace tensorloom {
namespace {

// Publishes sizes, of which some may be unknown, as an output's value.
void SetKnownSizes(ShapeContext& c, int index, Shape shape, Dims sizes) {
  const DType dtype = c.output_type(index);
  bool is_partial = false;
  for (int64_t& size : sizes) {
    // A size that does not fit is an error only if the op runs.
    if (size == kUnknownDim || (dtype == DType::kInt32 && size > INT32_MAX)) {
      size = kUnknownValue;
      is_partial = true;
    }
  }
  c.SetOutputValue(index, Tensor::FromInts(dtype, std::move(shape), sizes), is_partial);
}

void ShapeShape(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    const Shape& shape = c.input(i);
    c.SetOutput(i, {shape.rank()});
    if (shape.has_rank()) SetKnownSizes(c, i, {shape.rank()}, shape.dims());
  }
}

void ShapeKernel(KernelContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    c.SetOutput(i, Tensor::IntVector(c.output_type(i), c.input(i).shape().dims()));
  }
}

void SizeShape(ShapeContext& c) {
  c.SetOutput(0, {});
  SetKnownSizes(c, 0, {}, {c.input(0).num_elements()});
}

void SizeKernel(KernelContext& c) {
  c.SetOutput(0, Tensor::FromInts(c.output_type(0), {}, Dims{c.input(0).shape().num_elements()}));
}

void RankShape(ShapeContext& c) {
  c.SetOutput(0, {});
  SetKnownSizes(c, 0, {}, {c.input(0).rank()});
}

void RankKernel(KernelContext& c) { c.SetOutput(0, Tensor::Scalar<int32_t>(c.input(0).rank())); }

void BroadcastArgsShape(ShapeContext& c) {
  const int64_t a = c.InputWithRank(0, 1).dim(0);
  const int64_t b = c.InputWithRank(1, 1).dim(0);
  c.SetOutput(0, {a == kUnknownDim || b == kUnknownDim ? kUnknownDim : std::max(a, b)});
}

// The two shapes that are a kernel's inputs, with leading ones to give them the same rank.
std::pair<Dims, Dims> AlignedShapes(const KernelContext& c) {
  const Dims first = c.input(0).ToInts();
  const Dims second = c.input(1).ToInts();
  const size_t rank = std::max(first.size(), second.size());
  Dims a(rank - first.size(), 1);
  Dims b(rank - second.size(), 1);
  a.append(first);
  b.append(second);
  for (size_t i = 0; i < rank; ++i) {
    TL_REQUIRE(a[i] == b[i] || a[i] == 1 || b[i] == 1, "Incompatible shapes: ", first, " vs. ",
               second);
  }
  return {std::move(a), std::move(b)};
}

void BroadcastArgsKernel(KernelContext& c) {
  auto [a, b] = AlignedShapes(c);
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] == 1) a[i] = b[i];
  }
  c.SetOutput(0, Tensor::IntVector(c.output_type(0), a));
}

void BroadcastGradientArgsShape(ShapeContext& c) {
  for (int i = 0; i < 2; ++i) {
    c.InputWithRank(i, 1);
    c.SetOutput(i, {kUnknownDim});
  }
}

// As in TensorFlow, every axis of size 1 is listed, unless the shapes are the same.
void BroadcastGradientArgsKernel(KernelContext& c) {
  const bool are_same = AreIdentical(c.input(0), c.input(1));
  const auto [a, b] = AlignedShapes(c);
  for (int i = 0; i < 2; ++i) {
    const Dims& dims = i == 0 ? a : b;
    Dims axes;
    for (size_t axis = 0; !are_same && axis < dims.size(); ++axis) {
      if (dims[axis] == 1) axes.push_back(static_cast<int64_t>(axis));
    }
    c.SetOutput(i, Tensor::IntVector(c.output_type(i), axes));
  }
}

void ConcatOffsetShape(ShapeContext& c) {
  c.RequireScalar(0);
  Shape shape = Shape::UnknownOfRank(1);
  for (int i = 1; i < c.num_inputs(); ++i) {
    shape = MergeShapes(shape, c.InputWithRank(i, 1), "All shape vectors");
  }
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, shape);
}

void ConcatOffsetKernel(KernelContext& c) {
  const Dims first = c.input(1).ToInts();
  const int axis =
      NormalizeAxis(c.input(0).ToInt("concat_dim"), static_cast<int>(first.size()), "concat_dim");
  Dims offset(first.size(), 0);
  for (int i = 0; i < c.num_outputs(); ++i) {
    const Dims dims = c.input(i + 1).ToInts();
    Dims expected = first;
    expected[axis] = dims[axis];
    TL_REQUIRE(dims == expected, "Shapes may differ only on axis ", axis,
               ", but shape[0] = ", first, " and shape[", i, "] = ", dims);
    c.SetOutput(i, Tensor::IntVector(c.output_type(i), offset));
    offset[axis] = CheckedAdd(offset[axis], dims[axis]);
  }
}

}  // namespace

void RegisterShapeOps(OpRegistry& registry) {
  for (const char* name : {"Shape", "ShapeN"}) {
    registry.Add(name)
        .SetStaticShape(ShapeShape)
        .SetKernel(ShapeKernel)
        .SetNotDifferentiable()
        .SetEffects(kOnlyMeasures)
        .SetGpu(kGpuMeasures);
  }
  registry.Add("Size")
      .SetStaticShape(SizeShape)
      .SetKernel(SizeKernel)
      .SetNotDifferentiable()
      .SetEffects(kOnlyMeasures)
      .SetGpu(kGpuMeasures);
  registry.Add("Rank")
      .SetStaticShape(RankShape)
      .SetKernel(RankKernel)
      .SetNotDifferentiable()
      .SetEffects(kOnlyMeasures)
      .SetGpu(kGpuMeasures);
  registry.Add("BroadcastArgs")
      .SetShape(BroadcastArgsShape)
      .SetKernel(BroadcastArgsKernel)
      .SetNotDifferentiable();
  if (kLite) return;
  registry.Add("BroadcastGradientArgs")
      .SetShape(BroadcastGradientArgsShape)
      .SetKernel(BroadcastGradientArgsKernel)
      .SetNotDifferentiable();
  registry.Add("ConcatOffset")
      .SetShape(ConcatOffsetShape)
      .SetKernel(ConcatOffsetKernel)
      .SetNotDifferentiable();
}

}  // namespace tensorloom
