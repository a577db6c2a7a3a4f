// Ops that give the coordinates of elements.
#include "base/checked_math.h"
#include "base/edition.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

void WhereShape(ShapeContext& c) {
  c.input(0).RequireRankAtLeast(1, "The condition");
  c.SetOutput(0, {kUnknownDim, c.input(0).rank()});
}

Tensor IsNonzero(const Tensor& values) {
  if (!IsComplex(values.dtype())) return Cast(values, DType::kBool);
  const Tensor wide = Cast(values, DType::kComplex128);
  Tensor flags(DType::kBool, values.shape());
  std::transform(wide.data<Complex128>(), wide.data<Complex128>() + wide.size(),
                 flags.mutable_data<bool>(), [](Complex128 value) { return value != 0.0; });
  return flags;
}

void WhereKernel(KernelContext& c) {
  const Tensor flags = IsNonzero(c.input(0));
  uint32_t count = 0;
  for (const uint8_t flag : flags.values<uint8_t>()) count += flag;
  Tensor& output = c.Allocate(0, {count, flags.rank()});
  if (output.empty()) return;

  const Dims& dims = flags.shape().dims();
  const size_t last = dims.size() - 1;
  const auto columns = static_cast<size_t>(dims[last]);
  auto* to = output.mutable_data<int64_t>();
  Dims outer(last, 0);
  for (size_t first = 0; first < flags.size(); first += columns) {
    const bool* row = flags.data<bool>() + first;
    for (size_t column = 0; column < columns; ++column) {
      if (!row[column]) continue;
      for (const int64_t coordinate : outer) *to++ = coordinate;
      *to++ = static_cast<int64_t>(column);
    }
    for (size_t axis = last; axis-- > 0 && ++outer[axis] == dims[axis];) outer[axis] = 0;
  }
}

void UnravelIndexShape(ShapeContext& c) {
  c.input(0).RequireRankAtMost(1, "indices");
  TL_REQUIRE(c.input(0).num_elements() != 0, "indices must not be empty");
  c.SetOutput(0, c.InputWithRank(1, 1).Concat(c.input(0)));
}

void UnravelIndexKernel(KernelContext& c) {
  const Dims dims = c.input(1).ToInts();
  int64_t total = 1;
  for (const int64_t size : dims) {
    TL_REQUIRE(size > 0, "dims = ", dims, " must all be positive");
    total = CheckedMul(total, size);
  }
  TL_REQUIRE(c.output_type(0) == DType::kInt64 || total <= INT32_MAX,
             "The product of dims = ", dims, " does not fit in int32");
  const Dims indices = c.input(0).ToInts();
  Tensor coordinates(DType::kInt64, c.output_shape(0));
  for (size_t i = 0; i < indices.size(); ++i) {
    int64_t rest = indices[i];
    TL_REQUIRE(InRange(rest, total), "indices[", i, "] = ", rest, " is not in [0, ", total, ")");
    for (size_t axis = dims.size(); axis-- > 0; rest /= dims[axis]) {
      coordinates.mutable_data<int64_t>()[axis * indices.size() + i] = rest % dims[axis];
    }
  }
  c.SetOutput(0, Cast(coordinates, c.output_type(0)));
}

}  // namespace

void RegisterCoordinateOps(OpRegistry& registry) {
  registry.Add("Where").SetShape(WhereShape).SetKernel(WhereKernel).SetNotDifferentiable();
  if (kLite) return;
  registry.Add("UnravelIndex")
      .SetShape(UnravelIndexShape)
      .SetKernel(UnravelIndexKernel)
      .SetNotDifferentiable();
}

}  // namespace tensorloom
