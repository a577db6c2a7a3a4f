#include "gpu/epilogue.h"

#include "gpu/arithmetic.h"
#include "gpu/expression.h"

namespace tensorloom::gpu {

EpilogueStage::EpilogueStage(Shape shape) : shape_(std::move(shape)), operands_(1) {}

EpilogueStage::Value EpilogueStage::Take(Tensor operand) {
  operands_.push_back(std::move(operand));
  return std::ssize(operands_) - 1;
}

EpilogueStage::Value EpilogueStage::Apply(std::string_view op, Dims operands, float alpha) {
  terms_.push_back(
      {.op = op, .operands = std::move(operands), .dtype = DType::kFloat32, .alpha = alpha});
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
  fusion::Expression expression;
  for (const Term& term : NumberedTerms()) {
    fusion::Term& copy = *expression.add_terms();
    copy.set_op(std::string(term.op));
    for (const Value value : term.operands) copy.add_operands(static_cast<uint32_t>(value));
    copy.set_dtype(static_cast<tensorflow::DataType>(term.dtype));
    copy.set_alpha(term.alpha);
  }
  std::vector<Tensor> operands = operands_;
  operands[kSums] = sums.Reshaped(shape_);
  return Evaluate(expression, operands, shape_).Reshaped(sums.shape());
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

bool BoundEpilogue::LeaveLast() {
  if (fields_.empty()) return false;
  fields_.pop_back();
  return true;
}

Tensor BoundEpilogue::Finish(const Tensor& sums) const {
  return ApplyApart(stages_.subspan(fields_.size()), sums, sums.dtype());
}

Tensor ApplyApart(Epilogue epilogue, Tensor sums, DType result_type) {
  for (const EpilogueStage& stage : epilogue) sums = stage.ApplyTo(sums);
  return sums.dtype() == result_type ? sums : Map("Cast", {&sums, 1}, result_type, sums.shape());
}

}  // namespace tensorloom::gpu
