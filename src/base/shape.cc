#include "base/shape.h"

#include "base/checked_math.h"
#include "base/limits.h"

namespace tensorloom {
namespace {

bool DimsCompatible(int64_t a, int64_t b) { return a == b || a == kUnknownDim || b == kUnknownDim; }

}  // namespace

Shape Shape::Unknown() {
  Shape shape;
  shape.has_rank_ = false;
  return shape;
}

Shape Shape::UnknownOfRank(int64_t rank) {
  if (rank < 0) return Unknown();
  TL_REQUIRE(rank <= kMaxRank, "Rank ", rank, " is above the limit of ", kMaxRank);
  return Shape(Dims(static_cast<size_t>(rank), kUnknownDim));
}

bool Shape::is_known() const {
  return has_rank_ && std::all_of(dims_.begin(), dims_.end(), [](int64_t d) { return d >= 0; });
}

int64_t Shape::dim(int axis) const {
  if (!has_rank_) return kUnknownDim;
  const size_t index = axis < 0 ? axis + dims_.size() : axis;
  TL_REQUIRE(index < dims_.size(), "Shape ", *this, " has no axis ", axis);
  return dims_[index];
}

int64_t Shape::num_elements() const {
  // Zeros are skipped so that any part of a valid shape can be multiplied out without overflow.
  int64_t product = 1;
  bool is_empty = false;
  bool is_unknown = !has_rank_;
  for (const int64_t size : dims_) {
    if (size > 0) {
      product = CheckedMul(product, size);
    } else {
      (size == 0 ? is_empty : is_unknown) = true;
    }
  }
  if (is_empty) return 0;
  return is_unknown ? kUnknownDim : product;
}

Shape Shape::WithDim(int axis, int64_t size) const {
  Shape result = *this;
  if (has_rank_) result.dims_[NormalizeAxis(axis, rank())] = size;
  return result;
}

Shape Shape::WithoutDim(int axis) const {
  Shape result = *this;
  if (has_rank_) result.dims_.EraseAt(NormalizeAxis(axis, rank()));
  return result;
}

Shape Shape::WithNewDim(int axis, int64_t size) const {
  Shape result = *this;
  if (has_rank_) result.dims_.InsertAt(NormalizeAxis(axis, rank() + 1), size);
  return result;
}

Shape Shape::Slice(int begin, int end) const {
  if (!has_rank_) return Unknown();
  const int first = begin < 0 ? begin + rank() : begin;
  const int last = end < 0 ? end + rank() : end;
  TL_REQUIRE(0 <= first && first <= last && last <= rank(), "Shape ", *this, " has no axes ", begin,
             " to ", end);
  return Shape(Dims(std::span(dims_.data() + first, dims_.data() + last)));
}

Shape Shape::Concat(const Shape& other) const {
  if (!has_rank_ || !other.has_rank_) return Unknown();
  Shape result = *this;
  result.dims_.append(other.dims_);
  return result;
}

Shape Shape::WithRank(int rank, std::string_view what) const {
  if (!has_rank_) return UnknownOfRank(rank);
  TL_REQUIRE(this->rank() == rank, what, " must have rank ", rank, ", but has shape ", *this);
  return *this;
}

void Shape::RequireRankAtLeast(int rank, std::string_view what) const {
  TL_REQUIRE(!has_rank_ || this->rank() >= rank, what, " must have rank at least ", rank,
             ", but has shape ", *this);
}

void Shape::RequireRankAtMost(int rank, std::string_view what) const {
  TL_REQUIRE(this->rank() <= rank, what, " must have rank at most ", rank, ", but has shape ",
             *this);
}

bool Shape::IsCompatibleWith(const Shape& other) const {
  return !has_rank_ || !other.has_rank_ ||
         std::equal(dims_.begin(), dims_.end(), other.dims_.begin(), other.dims_.end(),
                    DimsCompatible);
}

void AppendTo(std::string& out, const Shape& shape) {
  if (!shape.has_rank()) {
    out += "<unknown>";
    return;
  }
  out += '[';
  for (int i = 0; i < shape.rank(); ++i) {
    if (i > 0) out += ',';
    out += shape.dim(i) == kUnknownDim ? "?" : std::to_string(shape.dim(i));
  }
  out += ']';
}

void AppendTo(std::string& out, const Dims& dims) { out += StrCat("[", StrJoin(dims, ","), "]"); }

int NormalizeAxis(int64_t axis, int rank, std::string_view what) {
  TL_REQUIRE(axis >= -rank && axis < rank, what, " = ", axis, " is not in [", -rank, ", ", rank,
             ")");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

int64_t MergeDims(int64_t a, int64_t b, std::string_view what) {
  TL_REQUIRE(DimsCompatible(a, b), what, " must be equal, but are ", a, " and ", b);
  return a == kUnknownDim ? b : a;
}

Shape MergeShapes(const Shape& a, const Shape& b, std::string_view what) {
  TL_REQUIRE(a.IsCompatibleWith(b), what, " must have the same shape, but have ", a, " and ", b);
  if (!a.has_rank()) return b;
  Dims dims = a.dims();
  for (int i = 0; i < b.rank(); ++i) dims[i] = std::max(dims[i], b.dims()[i]);
  return Shape(std::move(dims));
}

Shape CommonShape(const Shape& a, const Shape& b) {
  if (!a.has_rank() || a.rank() != b.rank()) return Shape::Unknown();
  Dims dims = a.dims();
  for (int i = 0; i < b.rank(); ++i) {
    if (dims[i] != b.dims()[i]) dims[i] = kUnknownDim;
  }
  return Shape(std::move(dims));
}

Shape BroadcastShapes(const Shape& a, const Shape& b) {
  if (!a.has_rank() || !b.has_rank()) return Shape::Unknown();
  const bool a_is_longer = a.rank() >= b.rank();
  Dims dims = (a_is_longer ? a : b).dims();
  const Dims& shorter = (a_is_longer ? b : a).dims();
  int64_t* size = dims.end() - shorter.size();
  for (const int64_t other : shorter) {
    if (*size == 1 || (*size == kUnknownDim && other != 1)) *size = other;
    TL_REQUIRE(other == 1 || DimsCompatible(*size, other), "Incompatible shapes: ", a, " vs. ", b);
    ++size;
  }
  return Shape(std::move(dims));
}

int64_t AddDims(int64_t a, int64_t b) {
  return a == kUnknownDim || b == kUnknownDim ? kUnknownDim : CheckedAdd(a, b);
}

int64_t MultiplyDims(int64_t a, int64_t b) {
  return a == kUnknownDim || b == kUnknownDim ? kUnknownDim : CheckedMul(a, b);
}

Dims StridesOf(const Shape& shape) {
  Dims strides(shape.dims().size(), 1);
  for (int i = shape.rank() - 1; i > 0; --i) {
    strides[i - 1] = CheckedMul(strides[i], shape.dims()[i]);
  }
  return strides;
}

}  // namespace tensorloom
