#include "ops/linalg/einsum_plan.h"

#include <algorithm>

#include "compute/broadcast.h"
#include "compute/gemm.h"
#include "compute/plain_products.h"
#include "compute/strided_copy.h"
#include "ops/array/strided_read.h"
#include "ops/linalg/packed_weights.h"
#include "ops/math/elementwise.h"

namespace tensorloom {
namespace {

Dims Join(Dims first, const Dims& second, const Dims& third = {}) {
  first.append(second);
  first.append(third);
  return first;
}

}  // namespace

// The stride of the labels taken as one axis, if they can be. It is 1 if there are none.
std::optional<int64_t> EinsumPlan::MergedStride(const Strides& strides, const Dims& labels) const {
  for (size_t i = 1; i < labels.size(); ++i) {
    if (strides[labels[i - 1]] != strides[labels[i]] * axes_.sizes[labels[i]]) return std::nullopt;
  }
  return labels.empty() ? 1 : strides[labels.back()];
}

std::optional<EinsumPlan::Matrices> EinsumPlan::FindMatrices(const Strides& strides,
                                                             const Dims& rows,
                                                             const Dims& columns) const {
  const std::optional<int64_t> down = MergedStride(strides, rows);
  const std::optional<int64_t> across = MergedStride(strides, columns);
  if (!down || !across || (*down != 1 && *across != 1)) return std::nullopt;
  const bool transposed = *across != 1;
  const int64_t row_stride = rows.empty() ? ShapeOf(columns).num_elements() : *down;
  return Matrices{PickLabels(strides, batch_),
                  static_cast<size_t>(transposed ? *across : row_stride), transposed};
}

void EinsumPlan::PlanSum(Operand& operand, const Strides& other) const {
  const Dims labels = LabelsIn(operand.strides);
  Dims kept;
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    operand.summed[axis] = other[labels[axis]] == 0 && output_strides_[labels[axis]] == 0;
    if (!operand.summed[axis]) kept.push_back(labels[axis]);
  }
  if (kept.size() == labels.size()) return;
  operand.before_sum = Copy{ShapeOf(labels), PickLabels(operand.strides, labels)};
  operand.sum_shape = ShapeOf(kept);
  operand.strides = axes_.StridesByLabel(kept, operand.sum_shape);
}

// The copy has size 1 along the labels that the operand lacks.
void EinsumPlan::PlanCopy(Operand& operand, const Dims& labels) const {
  Dims dims;
  for (const int64_t label : labels)
    dims.push_back(operand.strides[label] == 0 ? 1 : axes_.sizes[label]);
  operand.copy = Copy{Shape(std::move(dims)), PickLabels(operand.strides, labels)};
  operand.strides = axes_.StridesByLabel(labels, operand.copy->shape);
}

void EinsumPlan::PlanMatrices(Operand& operand, const Dims& rows, const Dims& columns) const {
  if (!FindMatrices(operand.strides, rows, columns)) PlanCopy(operand, Join(batch_, rows, columns));
  operand.matrices = FindMatrices(operand.strides, rows, columns).value();
}

void EinsumPlan::PlanProduct(const Dims& kept, const Dims& depth) {
  // The right operand supplies the result's columns, which must be the output's innermost axis.
  if (!kept.empty() && operands_[1].strides[kept.back()] == 0)
    std::swap(operands_[0], operands_[1]);
  Dims rows;
  Dims columns;
  for (const int64_t label : kept) {
    const bool is_left = operands_[0].strides[label] != 0;
    const bool is_right = operands_[1].strides[label] != 0;
    (is_left && is_right ? batch_ : (is_left ? rows : columns)).push_back(label);
  }
  rows_ = static_cast<size_t>(ShapeOf(rows).num_elements());
  depth_ = static_cast<size_t>(ShapeOf(depth).num_elements());
  columns_ = static_cast<size_t>(ShapeOf(columns).num_elements());
  PlanMatrices(operands_[0], rows, depth);
  PlanMatrices(operands_[1], depth, columns);

  const auto find_result = [&] {
    return FindMatrices(axes_.StridesByLabel(result_labels_, ShapeOf(result_labels_)), rows,
                        columns);
  };
  const std::optional<Matrices> in_place = find_result();
  if (!in_place || in_place->transposed) result_labels_ = Join(batch_, rows, columns);
  result_ = find_result().value();
}

EinsumPlan::EinsumPlan(const EinsumAxes& axes, std::span<const Shape> shapes)
    : axes_(axes), output_shape_(ShapeOf(axes.output)), operands_(shapes.size()) {
  output_strides_ = axes_.StridesByLabel(axes.output, output_shape_);
  Strides strides[] = {Strides(axes.sizes.size(), 0), Strides(axes.sizes.size(), 0)};
  for (size_t i = 0; i < shapes.size(); ++i)
    strides[i] = axes_.StridesByLabel(axes.inputs[i], shapes[i]);
  for (size_t i = 0; i < shapes.size(); ++i) {
    operands_[i].index = static_cast<int>(i);
    operands_[i].strides = strides[i];
    PlanSum(operands_[i], strides[1 - i]);
  }
  const Dims kept = LabelsIn(output_strides_);
  result_labels_ = kept;
  // The larger operand decides the order of the labels that are contracted.
  const bool is_last_larger = shapes.back().num_elements() > shapes.front().num_elements();
  Dims depth;
  for (const int64_t label : LabelsIn((is_last_larger ? operands_.back() : operands_[0]).strides)) {
    if (output_strides_[label] == 0) depth.push_back(label);
  }
  if (!depth.empty()) {
    PlanProduct(kept, depth);
    return;
  }
  for (Operand& operand : operands_) PlanCopy(operand, kept);
}

Tensor EinsumPlan::Copy::From(const Tensor& tensor) const {
  return ReadStrided(tensor, 0, shape.dims(), strides, shape);
}

Tensor EinsumPlan::Operand::Prepare(std::span<const Tensor> inputs) const {
  Tensor tensor = inputs[index];
  if (before_sum) tensor = Reduce(Reduction::kSum, before_sum->From(tensor), summed, sum_shape);
  return copy ? copy->From(tensor) : tensor;
}

Tensor EinsumPlan::Multiply(const Tensor& left, const Tensor& right) const {
  Tensor result(left.dtype(), ShapeOf(result_labels_));
  if (depth_ == 1) {
    BroadcastRows(GetRow("Mul", result.dtype()), {&left, &right}, result);
    return result;
  }
  const Matrices& a = operands_[0].matrices;
  const Matrices& b = operands_[1].matrices;
  const bool may_keep_packed = batch_.empty() && GemmPacksRight(rows_, depth_, columns_);
  for (size_t index = 0, count = result.size() / (rows_ * columns_); index < count; ++index) {
    size_t offsets[3] = {};
    for (size_t rest = index, axis = batch_.size(); axis-- > 0;) {
      const auto size = static_cast<size_t>(axes_.sizes[batch_[axis]]);
      offsets[0] += rest % size * static_cast<size_t>(a.batch_strides[axis]);
      offsets[1] += rest % size * static_cast<size_t>(b.batch_strides[axis]);
      offsets[2] += rest % size * static_cast<size_t>(result_.batch_strides[axis]);
      rest /= size;
    }
    Dispatch(kWideNumbers, result.dtype(), [&]<class Element>() {
      using T = Wrapping<Element>;
      const MatrixView<T> x{left.data<T>() + offsets[0], rows_, depth_, a.stride, a.transposed};
      const MatrixView<T> y{right.data<T>() + offsets[1], depth_, columns_, b.stride, b.transposed};
      T* product = result.mutable_data<T>() + offsets[2];
      if constexpr (!std::is_same_v<T, float>) {
        for (size_t row = 0; row < rows_; ++row) {
          PlainProduct(x.Block(row, 0, 1, depth_), y, product + row * result_.stride);
        }
      } else if (const auto packed =
                     may_keep_packed ? PackedIfReused(right, y) : Ref<PackedWeights>()) {
        Gemm(x, packed->groups.front(), {product, result_.stride});
      } else {
        Gemm(x, y, {product, result_.stride});
      }
    });
  }
  return result;
}

// Puts the result's axes in the output's order, and on a diagonal if the output repeats a label.
Tensor EinsumPlan::Place(const Tensor& result) const {
  const Dims strides = PickLabels(output_strides_, result_labels_);
  const Dims dense = StridesOf(result.shape());
  const bool fills_output = static_cast<int64_t>(result.size()) == output_shape_.num_elements();
  if (fills_output && strides == dense) return result.Reshaped(output_shape_);
  Tensor output = fills_output ? Tensor(result.dtype(), output_shape_)
                               : Tensor::Zeros(result.dtype(), output_shape_);
  StridedCopy(result.element_size(), result.shape().dims(), result.data(), dense,
              output.mutable_data(), strides);
  return output;
}

Tensor EinsumPlan::Run(std::span<const Tensor> inputs) const {
  const Tensor first = operands_[0].Prepare(inputs);
  return Place(operands_.size() == 1 ? first : Multiply(first, operands_[1].Prepare(inputs)));
}

}  // namespace tensorloom
