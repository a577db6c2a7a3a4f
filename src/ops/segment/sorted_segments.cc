#include "ops/segment/sorted_segments.h"

#include <cmath>
#include <numeric>

#include "base/checked_math.h"
#include "compute/fill.h"
#include "compute/sum_rows.h"
#include "ops/array/gather.h"
#include "ops/math/elementwise.h"
#include "ops/state/variable_access.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

void CheckSortedIds(std::span<const int64_t> ids, int64_t segments) {
  for (size_t i = 0; i < ids.size(); ++i) {
    TL_REQUIRE(i == 0 || ids[i - 1] <= ids[i], "segment_ids must be sorted, but segment_ids[", i,
               "] = ", ids[i], " follows ", ids[i - 1]);
  }
  if (ids.empty()) return;
  TL_REQUIRE(ids.front() >= 0 && ids.back() < segments, "segment_ids run from ", ids.front(),
             " to ", ids.back(), ", but must be in [0, ", segments, ")");
}

const char* FoldingOp(SegmentReduction reduction) {
  if (reduction == SegmentReduction::kProd) return "Mul";
  if (reduction == SegmentReduction::kMin) return "Minimum";
  return reduction == SegmentReduction::kMax ? "Maximum" : "AddV2";
}

// Reduces one segment at a time, for a dtype that has row functions.
class SegmentReducer {
 public:
  SegmentReducer(SegmentReduction reduction, const Tensor& data)
      : reduction_(reduction),
        data_(data),
        width_(static_cast<size_t>(data.shape().Slice(1).num_elements())),
        row_bytes_(width_ * data.element_size()),
        divides_(reduction == SegmentReduction::kMean || reduction == SegmentReduction::kSqrtN),
        sums_floats_(data.dtype() == DType::kFloat32 &&
                     (divides_ || reduction == SegmentReduction::kSum)),
        fold_(GetRow(FoldingOp(reduction), data.dtype())),
        divide_(divides_ ? GetRow("Div", data.dtype()) : nullptr) {}

  size_t row_bytes() const { return row_bytes_; }

  void Reduce(std::span<const uint32_t> rows, std::byte* total) const {
    if (sums_floats_) {
      SumRows(data_.data<float>(), width_, rows, reinterpret_cast<float*>(total));
    } else {
      std::memcpy(total, Row(rows.front()), row_bytes_);
      for (const uint32_t row : rows.subspan(1)) Apply(fold_, {Row(row)}, total);
    }
    if (!divides_ || rows.size() == 1) return;
    const double divisor = SegmentDivisor(reduction_, rows.size());
    if (sums_floats_) {
      const auto narrow = static_cast<float>(divisor);
      Apply(divide_, {&narrow, true}, total);
    } else {
      Apply(divide_, {Cast(Tensor::Scalar(divisor), data_.dtype()).data(), true}, total);
    }
  }

 private:
  const std::byte* Row(uint32_t row) const { return data_.data() + row * row_bytes_; }

  void Apply(RowFunction function, RowInput operand, std::byte* total) const {
    const RowInput inputs[] = {{total}, operand};
    function(inputs, total, width_);
  }

  SegmentReduction reduction_;
  const Tensor& data_;
  size_t width_;
  size_t row_bytes_;
  bool divides_;
  bool sums_floats_;
  RowFunction fold_;
  RowFunction divide_;
};

Tensor ReduceWide(SegmentReduction reduction, const Tensor& data, std::span<const uint32_t> rows,
                  std::span<const int64_t> ids, const Shape& shape) {
  Tensor result(data.dtype(), shape);
  if (result.empty()) return result;
  const SegmentReducer reducer(reduction, data);
  const Tensor identity =
      Cast(Tensor::Scalar<int32_t>(reduction == SegmentReduction::kProd ? 1 : 0), data.dtype());
  std::byte* written = result.mutable_data();
  const auto fill_up_to = [&](const std::byte* end) {
    if (written == end) return;
    const size_t width = identity.element_size();
    FillElements(written, static_cast<size_t>(end - written) / width, identity.data(), width);
  };
  for (size_t first = 0, end = 0; first < ids.size(); first = end) {
    while (end < ids.size() && ids[end] == ids[first]) ++end;
    std::byte* total =
        result.mutable_data() + static_cast<size_t>(ids[first]) * reducer.row_bytes();
    fill_up_to(total);
    reducer.Reduce(rows.subspan(first, end - first), total);
    written = total + reducer.row_bytes();
  }
  fill_up_to(result.data() + result.size_in_bytes());
  return result;
}

}  // namespace

int64_t CountSortedSegments(const ShapeContext& c, int index) {
  const Tensor* ids = c.value(index);
  if (ids == nullptr) return kUnknownDim;
  if (ids->empty()) return 0;
  const int64_t last = ids->View(ids->size() - 1, {}).ToInt("segment_ids");
  TL_REQUIRE(last >= 0, "segment_ids must not be negative, but the last is ", last);
  return CheckedAdd(last, 1);
}

double SegmentDivisor(SegmentReduction reduction, size_t count) {
  const auto size = static_cast<double>(count);
  if (reduction == SegmentReduction::kSqrtN) return std::sqrt(size);
  return reduction == SegmentReduction::kMean ? size : 1;
}

Tensor ReduceSortedSegments(SegmentReduction reduction, const Tensor& data,
                            std::span<const uint32_t> rows, const Tensor& ids, const Shape& shape) {
  const Tensor wide_ids = Cast(ids, DType::kInt64);
  const std::span id_values = wide_ids.values<int64_t>();
  CheckSortedIds(id_values, shape.dim(0));
  const DType wide = RowTypeFor(data.dtype());
  if (wide == data.dtype()) return ReduceWide(reduction, data, rows, id_values, shape);
  // Only the rows that are used are widened, as the data may be a whole embedding table.
  std::vector<uint32_t> in_order(rows.size());
  std::iota(in_order.begin(), in_order.end(), 0);
  const Tensor used = Cast(TakeRows(data, rows), wide);
  return Cast(ReduceWide(reduction, used, in_order, id_values, shape), data.dtype());
}

}  // namespace tensorloom
