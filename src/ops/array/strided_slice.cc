#include "ops/array/strided_slice.h"

#include "compute/strided_copy.h"
#include "gpu/placed.h"

namespace tensorloom {
namespace {

// `length` entries, of which any may be unknown.
SliceVector KnownEntries(const ShapeContext& c, int index, int64_t length) {
  if (std::optional<Dims> values = c.IntValues(index)) return {*std::move(values)};
  return {c.PartialIntValues(index).value_or(Dims(static_cast<size_t>(length), kUnknownValue)),
          true};
}

}  // namespace

Shape SliceShape(const ShapeContext& c, const Shape& input) {
  const SliceMasks& masks = c.State<SliceMasks>();
  int64_t length = kUnknownDim;
  for (int i = 1; i <= 3; ++i) {
    length =
        MergeDims(length, c.InputWithRank(i, 1).dim(0), "The lengths of begin, end and strides");
  }
  if (length == kUnknownDim) return Shape::Unknown();
  TL_REQUIRE(length <= kMaxSliceEntries, "A slice can have at most ", kMaxSliceEntries,
             " entries, but has ", length);
  return ResolveSlice(input, KnownEntries(c, 1, length), KnownEntries(c, 2, length),
                      KnownEntries(c, 3, length), masks)
      .shape;
}

SliceGeometry ResolveSlice(const KernelContext& c, const Shape& input) {
  return ResolveSlice(input, {c.input(1).ToInts()}, {c.input(2).ToInts()}, {c.input(3).ToInts()},
                      c.State<SliceMasks>());
}

void RequireAssignable(const Shape& value, const Shape& slice) {
  if (slice.num_elements() <= 0) return;
  for (int i = 1; i <= value.rank(); ++i) {
    const int64_t size = value.dim(-i);
    TL_REQUIRE(size == 1 || size == kUnknownDim || (i <= slice.rank() && size == slice.dim(-i)),
               "Cannot broadcast a value of shape ", value, " into a slice of shape ", slice);
  }
}

void AssignSlice(const SliceGeometry& slice, const Tensor& value, Tensor& target) {
  if (slice.shape.num_elements() == 0) return;
  CopyElements(slice.shape.dims(), value, {0, BroadcastStrides(value.shape(), slice.shape.rank())},
               target, {slice.offset, slice.strides});
}

}  // namespace tensorloom
