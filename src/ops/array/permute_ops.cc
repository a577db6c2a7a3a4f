// Ops that put a tensor's elements in another order.
#include "base/checked_math.h"
#include "base/edition.h"
#include "framework/common_gpu_kernels.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/array/known_ints.h"
#include "ops/array/shape_arithmetic.h"
#include "ops/array/strided_read.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

// Input 0, seen in `shape`, with its axes put in the order `perm`, in the shape of output 0.
Tensor Permuted(const KernelContext& c, const Shape& shape, const Dims& perm) {
  const Dims dense = StridesOf(shape);
  Dims dims;
  Dims strides;
  for (const int64_t given : perm) {
    const int axis = NormalizeAxis(given, shape.rank());
    dims.push_back(shape.dim(axis));
    strides.push_back(dense[axis]);
  }
  return ReadStrided(c.input(0), 0, dims, strides, c.output_shape(0));
}

void TransposeShape(ShapeContext& c) {
  const int rank = RankFromPerAxisVector(c, 1);
  if (rank < 0) return;
  const KnownInts perm(c, 1);
  Dims dims(rank, kUnknownDim);
  Dims is_taken(rank, 0);
  for (int i = 0; i < rank; ++i) {
    if (!perm[i]) continue;
    const int axis = NormalizeAxis(*perm[i], rank, "An axis in perm");
    TL_REQUIRE(is_taken[axis]++ == 0, "perm names axis ", axis, " more than once");
    dims[i] = c.input(0).dim(axis);
  }
  c.SetOutput(0, Shape(std::move(dims)));
}

void TransposeKernel(KernelContext& c) {
  c.SetOutput(0, Permuted(c, c.input(0).shape(), c.input(1).ToInts()));
}

void ConjugateTransposeKernel(KernelContext& c) {
  if (!IsComplex(c.output_type(0))) return TransposeKernel(c);
  Tensor output = Permuted(c, c.input(0).shape(), c.input(1).ToInts());
  if (!output.is_exclusive()) output = output.Clone();
  Dispatch(kComplexes, output.dtype(), [&]<class T>() {
    for (T& value : output.mutable_values<T>()) value = std::conj(value);
  });
  c.SetOutput(0, std::move(output));
}

void TransposeGradient(GradientContext& c) {
  // The remainder turns negative axes into their positive names.
  const Value perm = Fold("FloorMod", {FoldCast(c.input(1)), SizeOf(c.input(1))});
  const Value inverse = Fold("InvertPermutation", {perm});
  c.Set(0, Emit(c.op_name(), {c.upstream(), inverse}));
}

void InvertPermutationShape(ShapeContext& c) { c.SetOutput(0, c.InputWithRank(0, 1)); }

void InvertPermutationKernel(KernelContext& c) {
  const Dims perm = c.input(0).ToInts();
  const auto size = static_cast<int64_t>(perm.size());
  Dims inverse(perm.size(), -1);
  for (int64_t i = 0; i < size; ++i) {
    const int64_t target = perm[i];
    TL_REQUIRE(InRange(target, size), "x[", i, "] = ", target, " is not in [0, ", size, ")");
    TL_REQUIRE(inverse[target] < 0, "x[", i, "] = ", target, " is there more than once");
    inverse[target] = i;
  }
  c.SetOutput(0, Tensor::IntVector(c.output_type(0), inverse));
}

void ReverseShape(ShapeContext& c) {
  const Shape& shape = c.input(0);
  c.SetOutput(0, shape);
  // TensorFlow does not look at the axes if there is nothing to reverse.
  if (shape.rank() <= 0 || shape.num_elements() == 0) return;
  c.InputWithRank(1, 1);
  Dims is_taken(shape.rank(), 0);
  for (const int64_t given : c.IntValues(1).value_or(Dims())) {
    const int axis = NormalizeAxis(given, shape.rank());
    TL_REQUIRE(is_taken[axis]++ == 0, "Axis ", axis, " is named more than once");
  }
}

void ReverseAxes(KernelContext& c, const Dims& axes) {
  const Tensor& input = c.input(0);
  if (input.size() <= 1) return ForwardKernel(c);
  Dims strides = StridesOf(input.shape());
  int64_t first = 0;
  for (const int64_t given : axes) {
    const int axis = NormalizeAxis(given, input.rank());
    first += (input.dim(axis) - 1) * strides[axis];
    strides[axis] = -strides[axis];
  }
  c.SetOutput(0, ReadStrided(input, first, input.shape().dims(), strides, input.shape()));
}

void ReverseKernel(KernelContext& c) { ReverseAxes(c, c.input(1).ToInts()); }

// The first version of the op has a flag for each axis.
void ReverseFlaggedShape(ShapeContext& c) {
  if (!c.input(0).is_scalar()) RankFromPerAxisVector(c, 1);
  c.SetOutput(0, c.input(0));
}

void ReverseFlaggedKernel(KernelContext& c) {
  Dims axes;
  for (int axis = 0; axis < c.input(0).rank(); ++axis) {
    if (c.input(1).data<bool>()[axis]) axes.push_back(axis);
  }
  ReverseAxes(c, axes);
}

void ReverseGradient(GradientContext& c) {
  c.Set(0, Emit(c.op_name(), {c.upstream(), c.input(1)}));
}

// The attributes of DepthToSpace and SpaceToDepth.
struct BlockLayout {
  explicit BlockLayout(const Attrs& attrs) : block(attrs.GetInt("block_size")) {
    const std::string& format = attrs.GetString("data_format");
    if (format != "NHWC" && format != "NCHW") {
      Fail(Code::kUnimplemented, "data_format ", format, " is not supported");
    }
    channels_last = format == "NHWC";
  }

  int depth_axis() const { return channels_last ? 3 : 1; }
  int height_axis() const { return channels_last ? 1 : 2; }
  int width_axis() const { return height_axis() + 1; }

  int64_t block;
  bool channels_last;
};

int64_t DivideDim(int64_t size, int64_t divisor, std::string_view what) {
  if (size == kUnknownDim) return size;
  TL_REQUIRE(size % divisor == 0, "The input's ", what, ", ", size, ", must be divisible by ",
             divisor);
  return size / divisor;
}

void DepthToSpaceShape(ShapeContext& c) {
  const auto& layout = c.State<BlockLayout>();
  Dims dims = c.InputWithRank(0, 4).dims();
  int64_t& depth = dims[layout.depth_axis()];
  depth = DivideDim(depth, CheckedMul(layout.block, layout.block), "depth");
  for (const int axis : {layout.height_axis(), layout.width_axis()}) {
    dims[axis] = MultiplyDims(dims[axis], layout.block);
  }
  c.SetOutput(0, Shape(std::move(dims)));
}

void DepthToSpaceKernel(KernelContext& c) {
  const auto& layout = c.State<BlockLayout>();
  const Tensor& input = c.input(0);
  const int64_t block = layout.block;
  const int64_t height = input.dim(layout.height_axis());
  const int64_t width = input.dim(layout.width_axis());
  const int64_t depth = c.output_shape(0).dim(layout.depth_axis());
  if (layout.channels_last) {
    c.SetOutput(
        0, Permuted(c, {input.dim(0), height, width, block, block, depth}, {0, 1, 3, 2, 4, 5}));
  } else {
    c.SetOutput(
        0, Permuted(c, {input.dim(0), block, block, depth, height, width}, {0, 3, 4, 1, 5, 2}));
  }
}

void SpaceToDepthShape(ShapeContext& c) {
  const auto& layout = c.State<BlockLayout>();
  Dims dims = c.InputWithRank(0, 4).dims();
  dims[layout.height_axis()] = DivideDim(dims[layout.height_axis()], layout.block, "height");
  dims[layout.width_axis()] = DivideDim(dims[layout.width_axis()], layout.block, "width");
  int64_t& depth = dims[layout.depth_axis()];
  depth = MultiplyDims(depth, CheckedMul(layout.block, layout.block));
  c.SetOutput(0, Shape(std::move(dims)));
}

void SpaceToDepthKernel(KernelContext& c) {
  const auto& layout = c.State<BlockLayout>();
  const Tensor& input = c.input(0);
  const int64_t block = layout.block;
  const int64_t height = c.output_shape(0).dim(layout.height_axis());
  const int64_t width = c.output_shape(0).dim(layout.width_axis());
  const int64_t depth = input.dim(layout.depth_axis());
  if (layout.channels_last) {
    c.SetOutput(
        0, Permuted(c, {input.dim(0), height, block, width, block, depth}, {0, 1, 3, 2, 4, 5}));
  } else {
    c.SetOutput(
        0, Permuted(c, {input.dim(0), depth, height, block, width, block}, {0, 3, 5, 1, 2, 4}));
  }
}

void BlockGradient(GradientContext& c) {
  c.Set(0, Emit(c.op_name() == "DepthToSpace" ? "SpaceToDepth" : "DepthToSpace", {c.upstream()},
                c.attrs().Pick({"block_size", "data_format"})));
}

}  // namespace

void RegisterPermuteOps(OpRegistry& registry) {
  registry.Add("Transpose")
      .SetShape(TransposeShape)
      .SetKernel(TransposeKernel)
      .SetMovesValues(1)
      .SetGradient(TransposeGradient)
      .SetGpu(GpuCopies(0b10));
  registry.Add("ReverseV2")
      .SetShape(ReverseShape)
      .SetKernel(ReverseKernel)
      .SetMovesValues(1)
      .SetGradient(ReverseGradient)
      .SetGpu(GpuCopies(0b10));
  registry.Add("DepthToSpace")
      .SetShape(DepthToSpaceShape)
      .SetKernel(DepthToSpaceKernel)
      .SetGradient(BlockGradient)
      .SetGpu(GpuCopies());
  registry.Add("SpaceToDepth")
      .SetShape(SpaceToDepthShape)
      .SetKernel(SpaceToDepthKernel)
      .SetGradient(BlockGradient)
      .SetGpu(GpuCopies());
  if (kLite) return;
  registry.Add("ConjugateTranspose")
      .SetShape(TransposeShape)
      .SetKernel(ConjugateTransposeKernel)
      .SetGradient(TransposeGradient);
  registry.Add("InvertPermutation")
      .SetShape(InvertPermutationShape)
      .SetKernel(InvertPermutationKernel)
      .SetNotDifferentiable();
  registry.Add("Reverse")
      .SetShape(ReverseFlaggedShape)
      .SetKernel(ReverseFlaggedKernel)
      .SetGradient(ReverseGradient)
      .SetGpu(GpuCopies(0b10));
}

}  // namespace tensorloom
