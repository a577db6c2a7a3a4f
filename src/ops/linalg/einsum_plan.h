// How one Einsum is computed for operands of given shapes. Products read and write strided matrices
// where they lie, so attention and dense layers need no transposes.
#pragma once

#include <optional>

#include "compute/reduce.h"
#include "ops/linalg/einsum_equation.h"
#include "tensor/tensor.h"

namespace tensorloom {

class EinsumPlan {
 public:
  // No operand may be empty.
  EinsumPlan(const EinsumAxes& axes, std::span<const Shape> shapes);

  Tensor Run(std::span<const Tensor> inputs) const;

 private:
  // For each label, the step that it makes in a tensor; 0 if the tensor does not vary with it.
  using Strides = Dims;

  // A strided view of a tensor, to be made dense.
  struct Copy {
    Shape shape;
    Dims strides;
    Tensor From(const Tensor& tensor) const;
  };

  // Where the matrices of one side of a product lie.
  struct Matrices {
    Dims batch_strides;
    size_t stride = 0;
    bool transposed = false;
  };

  struct Operand {
    int index = 0;
    // The labels that only this operand has are summed first.
    std::optional<Copy> before_sum;
    AxisSet summed;
    Shape sum_shape;
    std::optional<Copy> copy;
    Strides strides;
    Matrices matrices;
    Tensor Prepare(std::span<const Tensor> inputs) const;
  };

  Shape ShapeOf(const Dims& labels) const { return axes_.ShapeOf(labels); }
  std::optional<int64_t> MergedStride(const Strides& strides, const Dims& labels) const;
  std::optional<Matrices> FindMatrices(const Strides& strides, const Dims& rows,
                                       const Dims& columns) const;
  void PlanSum(Operand& operand, const Strides& other) const;
  void PlanCopy(Operand& operand, const Dims& labels) const;
  void PlanMatrices(Operand& operand, const Dims& rows, const Dims& columns) const;
  void PlanProduct(const Dims& kept, const Dims& depth);

  Tensor Multiply(const Tensor& left, const Tensor& right) const;
  Tensor Place(const Tensor& result) const;

  EinsumAxes axes_;
  Shape output_shape_;
  Strides output_strides_;
  std::vector<Operand> operands_;
  // The labels of the result as it is computed, which may then have to be put in order.
  Dims result_labels_;
  Dims batch_;
  Matrices result_;
  size_t rows_ = 1;
  size_t depth_ = 1;
  size_t columns_ = 1;
};

}  // namespace tensorloom
