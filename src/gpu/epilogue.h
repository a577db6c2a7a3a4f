// Element-wise ops that follow a product or a convolution, inside its dispatch if they fit.
#pragma once

#include <vector>

#include "gpu/terms.h"

namespace tensorloom::gpu {

// A tree over the float32 sums, seen in some shape, and operands that broadcast to that shape. It
// gives float32 or float16.
class EpilogueStage {
 public:
  // Operands count up from the sums, and terms down from -1.
  using Value = int64_t;
  static constexpr Value kSums = 0;

  explicit EpilogueStage(Shape shape);

  Value Take(Tensor operand);
  // The stage gives the last of these. `op` must have a formula, and outlive the stage.
  Value Apply(std::string_view op, Dims operands, DType dtype = DType::kFloat32, float alpha = 0);
  // `op` of `value` and an operand.
  Value Apply(std::string_view op, Value value, Tensor operand);

  DType dtype() const { return terms_.back().dtype; }
  // As a dispatch of its own. The result is shaped as the sums are.
  Tensor ApplyTo(const Tensor& sums) const;

 private:
  friend class BoundEpilogue;

  std::vector<Term> NumberedTerms() const;

  Shape shape_;
  std::vector<Tensor> operands_;
  std::vector<Term> terms_;
};

// Each stage takes what the one before it gives as its sums.
using Epilogue = std::span<const EpilogueStage>;

// The stages that a command takes in: at first, all.
class BoundEpilogue {
 public:
  BoundEpilogue(Epilogue stages, int max_width);
  ~BoundEpilogue();

  std::span<const Elementwise> fields() const { return fields_; }
  // Of what the command stores, given what it would with no epilogue.
  DType StoredType(DType plain) const;
  // Leaves one more stage to Finish. False if the command has none.
  bool LeaveLast();
  // Applies the stages that were left to what the command gave.
  Tensor Finish(const Tensor& sums) const;

 private:
  Epilogue stages_;
  std::vector<std::vector<Term>> terms_;
  std::vector<BoundTerms> trees_;
  std::vector<Elementwise> fields_;
};

// Every stage as a dispatch of its own. If there are none, the sums are only cast to `plain`.
Tensor ApplyApart(Epilogue epilogue, Tensor sums, DType plain);

}  // namespace tensorloom::gpu
