// Element-wise terms over operands that broadcast, for a shader of their own or inside another.
#pragma once

#include "gpu/commands.h"

namespace tensorloom::gpu {

// How many results of that dtype one access can store.
inline int WidthFor(DType dtype) { return SizeOf(dtype) <= 4 ? 4 : 1; }

// The terms and operands must outlive it, and it the command that takes its fields.
class BoundTerms {
 public:
  // The operands broadcast to `shape`. An absent one is a float32 that the shader computes. A
  // shader that takes four neighbouring elements at a time has a `max_width` of 4.
  BoundTerms(std::span<const Term> terms, std::span<const Tensor> operands, const Shape& shape,
             int max_width);

  int width() const { return width_; }
  Elementwise fields() const;

 private:
  size_t Bind(const Tensor& operand, bool is_vector);

  std::span<const Term> terms_;
  SmallVector<Operand, 4> operands_;
  SmallVector<const Tensor*, 8> buffers_;
  SmallVector<bool, 8> holds_vectors_;
  Axes axes_;
  int width_ = 1;
};

// A tree as a shader of its own.
class ExpressionDispatch {
 public:
  ExpressionDispatch() = default;
  // `result` need not be allocated until it runs.
  ExpressionDispatch(std::span<const Term> terms, std::span<const Tensor> operands,
                     const Shape& shape, Tensor& result);

  bool fits() const { return command_.fits(); }
  void Run() { command_.Run(count_); }

 private:
  Command command_;
  int64_t count_ = 0;
};

}  // namespace tensorloom::gpu
