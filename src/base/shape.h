// Shapes, in which a dimension or the whole rank may be unknown. A tensor's is always known.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/small_vector.h"

namespace tensorloom {

inline constexpr int64_t kUnknownDim = -1;

// Dimensions, axes, strides: any short list of integers.
using Dims = SmallVector<int64_t, 6>;

class Shape {
 public:
  // A scalar.
  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) : dims_(dims) {}
  explicit Shape(Dims dims) : dims_(std::move(dims)) {}

  static Shape Unknown();
  // `rank` unknown dimensions; wholly unknown if `rank` is negative.
  static Shape UnknownOfRank(int64_t rank);

  bool has_rank() const { return has_rank_; }
  // -1 when unknown.
  int rank() const { return has_rank_ ? static_cast<int>(dims_.size()) : -1; }
  bool is_scalar() const { return rank() == 0; }
  bool is_known() const;
  const Dims& dims() const { return dims_; }

  // Negative axes count from the end. Unknown if the rank is; throws if there is no such axis.
  int64_t dim(int axis) const;
  // Unknown if any dimension is, unless another is 0. Throws on overflow.
  int64_t num_elements() const;

  // These derive a shape, which is unknown if this one's rank is. Negative axes count from the end.
  Shape WithDim(int axis, int64_t size) const;
  Shape WithoutDim(int axis) const;
  // `axis` is a position in the result.
  Shape WithNewDim(int axis, int64_t size) const;
  Shape Slice(int begin, int end) const;
  Shape Slice(int begin) const { return Slice(begin, rank()); }
  Shape Concat(const Shape& other) const;

  // This shape, given its rank if it had none. Throws, naming `what`, if it has another.
  Shape WithRank(int rank, std::string_view what) const;
  void RequireRankAtLeast(int rank, std::string_view what) const;
  void RequireRankAtMost(int rank, std::string_view what) const;

  // Whether some tensor could have both shapes.
  bool IsCompatibleWith(const Shape& other) const;

  bool operator==(const Shape& other) const = default;

 private:
  Dims dims_;
  bool has_rank_ = true;
};

// "[2,?,3]", or "<unknown>".
void AppendTo(std::string& out, const Shape& shape);
void AppendTo(std::string& out, const Dims& dims);

// Maps an axis in [-rank, rank) to [0, rank), or throws naming `what`.
int NormalizeAxis(int64_t axis, int rank, std::string_view what = "axis");

// All that is known of two things that must be equal. Throws, naming `what`, if they differ.
int64_t MergeDims(int64_t a, int64_t b, std::string_view what);
Shape MergeShapes(const Shape& a, const Shape& b, std::string_view what);
// The most specific shape that covers both.
Shape CommonShape(const Shape& a, const Shape& b);
// NumPy's rule. Throws if they do not broadcast.
Shape BroadcastShapes(const Shape& a, const Shape& b);

// Overflow-checked, and unknown if an operand is.
int64_t AddDims(int64_t a, int64_t b);
int64_t MultiplyDims(int64_t a, int64_t b);

// Row-major strides, in elements, of a known shape.
Dims StridesOf(const Shape& shape);

}  // namespace tensorloom
