// Resolves begin, end, strides and the five masks into the elements that a strided slice selects.
#pragma once

#include "base/shape.h"
#include "framework/attrs.h"

namespace tensorloom {

// TensorFlow's limit: the masks have 32 bits, and one stands for an implied final ellipsis.
inline constexpr int kMaxSliceEntries = 31;

// Bit i of each says how to read entry i of begin, end and strides.
struct SliceMasks {
  explicit SliceMasks(const Attrs& attrs);

  uint32_t begin;
  uint32_t end;
  uint32_t ellipsis;
  uint32_t new_axis;
  uint32_t shrink_axis;
};

// One of begin, end and strides.
struct SliceVector {
  Dims values;
  // Whether kUnknownValue stands for an unknown entry, as it only can while a node is built.
  bool is_partial = false;
};

// The slice's element at `index` is the input's element number offset + index · strides.
// Those two mean something only if everything was known and the slice is not empty.
struct SliceGeometry {
  Shape shape;
  int64_t offset = 0;
  // One for each axis of the slice, and 0 where that has one element.
  Dims strides;
};

// Works on whatever is known of the input's shape. Throws if there can be no such slice.
// The three vectors must have one length, of at most kMaxSliceEntries.
SliceGeometry ResolveSlice(const Shape& input, const SliceVector& begin, const SliceVector& end,
                           const SliceVector& strides, const SliceMasks& masks);

}  // namespace tensorloom
