// Ops that view the same elements in another shape.
#include "autodiff/gradient.h"
#include "base/checked_math.h"
#include "base/limits.h"
#include "framework/common_gpu_kernels.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/array/known_ints.h"

namespace tensorloom {
namespace {

// The product of the dimensions that are neither zero nor unknown.
int64_t ProductOfPositive(const Dims& dims) {
  int64_t product = 1;
  for (const int64_t size : dims) {
    if (size > 0) product = CheckedMul(product, size);
  }
  return product;
}

// The one size that `requested` leaves open. Where it also has a zero, any size would do, and
// TensorFlow chooses by leaving the zeros out of both shapes.
int64_t InferOpenDim(const Shape& input, const Dims& requested) {
  const bool has_zero = std::count(requested.begin(), requested.end(), 0) > 0;
  if (has_zero && !input.is_known()) return kUnknownDim;
  const int64_t total = has_zero ? ProductOfPositive(input.dims()) : input.num_elements();
  if (total == kUnknownDim) return kUnknownDim;
  const int64_t given = ProductOfPositive(requested);
  TL_REQUIRE(total % given == 0, "Cannot reshape a tensor of shape ", input, " to ", requested,
             ": ", total, " is not a multiple of ", given);
  return total / given;
}

void ReshapeShape(ShapeContext& c) {
  const Shape& input = c.input(0);
  c.input(1).RequireRankAtMost(1, "shape");
  const KnownInts sizes(c, 1);
  if (sizes.size() == kUnknownDim) return;
  TL_REQUIRE(sizes.size() < kMaxRank, "shape must have fewer than ", kMaxRank,
             " elements, but has ", sizes.size());

  Dims dims(static_cast<size_t>(sizes.size()));
  bool has_wildcard = false;
  for (size_t i = 0; i < dims.size(); ++i) {
    dims[i] = sizes[i].value_or(kUnknownDim);
    TL_REQUIRE(dims[i] >= -1, "shape[", i, "] = ", dims[i], " must be -1 or more");
    if (sizes[i] == -1) {
      TL_REQUIRE(!has_wildcard, "Only one size may be -1, but shape[", i, "] is a second");
      has_wildcard = true;
    }
  }
  if (std::count(dims.begin(), dims.end(), kUnknownDim) == 1 &&
      (has_wildcard || Shape(dims).num_elements() != 0)) {
    *std::find(dims.begin(), dims.end(), kUnknownDim) = InferOpenDim(input, dims);
  }

  Shape output(std::move(dims));
  const int64_t have = input.num_elements();
  const int64_t need = output.num_elements();
  TL_REQUIRE(have == need || have == kUnknownDim || need == kUnknownDim,
             "Cannot reshape a tensor of shape ", input, " (", have, " elements) to ", output, " (",
             need, " elements)");
  c.SetOutput(0, std::move(output));
}

void ExpandDimsShape(ShapeContext& c) {
  const Shape& input = c.input(0);
  const std::optional<int64_t> axis = c.IntValue(1);
  if (!input.has_rank()) return;
  c.SetOutput(0, axis ? input.WithNewDim(NormalizeAxis(*axis, input.rank() + 1), 1)
                      : Shape::UnknownOfRank(input.rank() + 1));
}

void SqueezeShape(ShapeContext& c) {
  const Shape& input = c.input(0);
  const Dims& axes = c.attrs().GetInts("squeeze_dims");
  // Without axes, an unknown dimension may or may not be dropped.
  if (axes.empty() ? !input.is_known() : !input.has_rank()) return;

  Dims is_named(input.dims().size(), 0);
  for (const int64_t axis : axes) is_named[NormalizeAxis(axis, input.rank())] = 1;
  Dims dims;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t size = input.dim(axis);
    if (is_named[axis] != 0) {
      TL_REQUIRE(size == 1 || size == kUnknownDim, "Cannot squeeze axis ", axis, " of shape ",
                 input, ": its size is not 1");
    } else if (size != 1 || !axes.empty()) {
      dims.push_back(size);
    }
  }
  c.SetOutput(0, Shape(std::move(dims)));
}

// A wider element becomes a last axis of narrower ones, and the other way round.
void BitcastShape(ShapeContext& c) {
  const Shape& input = c.input(0);
  const auto from = static_cast<int64_t>(SizeOf(c.input_type(0)));
  const auto to = static_cast<int64_t>(SizeOf(c.output_type(0)));
  if (from == 0 || to == 0) return;
  if (from >= to) return c.SetOutput(0, from == to ? input : input.Concat({from / to}));
  TL_REQUIRE(!input.is_scalar() && (input.dim(-1) == to / from || input.dim(-1) == kUnknownDim),
             "To read ", c.input_type(0), " as ", c.output_type(0),
             ", the last axis must have size ", to / from, ", but the shape is ", input);
  c.SetOutput(0, input.WithoutDim(-1));
}

void BitcastKernel(KernelContext& c) {
  c.SetOutput(0, c.input(0).Reinterpreted(c.output_type(0), c.output_shape(0)));
}

}  // namespace

void RegisterReshapeOps(OpRegistry& registry) {
  registry.Add("Reshape")
      .SetShape(ReshapeShape)
      .SetKernel(ReshapeKernel)
      .SetMovesValues(1)
      .SetGradient(ReshapeGradient)
      .SetGpu(GpuForwards(0b10));
  registry.Add("ExpandDims")
      .SetShape(ExpandDimsShape)
      .SetKernel(ReshapeKernel)
      .SetMovesValues(1)
      .SetGradient(ReshapeGradient)
      .SetGpu(GpuForwards(0b10));
  registry.Add("Squeeze")
      .SetShape(SqueezeShape)
      .SetKernel(ReshapeKernel)
      .SetMovesValues(0)
      .SetGradient(ReshapeGradient)
      .SetGpu(GpuForwards());
  registry.Add("Bitcast").SetShape(BitcastShape).SetKernel(BitcastKernel);
}

}  // namespace tensorloom
