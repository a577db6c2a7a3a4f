#include "gpu/epilogue.h"

#include "gpu/arithmetic.h"
#include "gpu/expression.h"

namespace tensorloom::gpu {

EpilogueStage::EpilogueStage(Shape shape) : shape_(std::move(shape)), operands_(1) {}

EpilogueStage::Value EpilogueStage::Take(Tensor operand) {
  operands_.push_back(std::move(operand));
  return std::ssize(operands_) - 1;
}

EpilogueStage::Value EpilogueStage::Apply(std::string_view op, Dims operands, DType dtype,
                                          float alpha) {
  terms_.push_back({.op = op, .operands = std::move(operands), .dtype = dtype, .alpha = alpha});
  return -std::ssize(terms_);
}

EpilogueStage::Value EpilogueStage::Apply(std::string_view op, Value value, Tensor operand) {
  return Apply(op, {value, Take(std::move(operand))});
}

std::vector<Term> EpilogueStage::NumberedTerms() const {
  std::vector<Term> terms = terms_;
  for (Term& term : terms) {
    for (Value& value : term.operands) value = value < 0 ? std::ssize(operands_) + ~value : value;
  }
  return terms;
}

Tensor EpilogueStage::ApplyTo(const Tensor& sums) const {
  if (sums.empty()) return Tensor::OnDevice(dtype(), sums.shape());
  Tree tree(operands_);
  tree.operands[kSums] = sums.Reshaped(shape_);
  tree.terms = NumberedTerms();
  return Evaluate(tree, sums.shape());
}

BoundEpilogue::BoundEpilogue(Epilogue stages, int max_width) : stages_(stages) {
  // The fields point into the trees.
  trees_.reserve(stages.size());
  for (const EpilogueStage& stage : stages) {
    terms_.push_back(stage.NumberedTerms());
    trees_.emplace_back(terms_.back(), stage.operands_, stage.shape_, max_width);
    fields_.push_back(trees_.back().fields());
  }
}

BoundEpilogue::~BoundEpilogue() = default;

DType BoundEpilogue::StoredType(DType plain) const {
  if (stages_.empty()) return plain;
  return fields_.empty() ? DType::kFloat32 : stages_[fields_.size() - 1].dtype();
}

bool BoundEpilogue::LeaveLast() {
  if (fields_.empty()) return false;
  fields_.pop_back();
  return true;
}

Tensor BoundEpilogue::Finish(const Tensor& sums) const {
  return ApplyApart(stages_.subspan(fields_.size()), sums, sums.dtype());
}

Tensor ApplyApart(Epilogue epilogue, Tensor sums, DType plain) {
  if (epilogue.empty() && sums.dtype() != plain)
    return Map("Cast", {&sums, 1}, plain, sums.shape());
  for (const EpilogueStage& stage : epilogue) sums = stage.ApplyTo(sums);
  return sums;
}

}  // namespace tensorloom::gpu
