#include "runtime/fused/stages.h"

namespace tensorloom {

fusion::Stage& AddStage(fusion::Program& program, std::span<const uint32_t> operands, DType dtype) {
  fusion::Stage& stage = program.stages.emplace_back();
  stage.operands.append(operands);
  stage.dtype = dtype;
  return stage;
}

void AddReduction(fusion::Program& program, std::string_view op, uint32_t operand, int64_t axis) {
  fusion::Stage& stage = AddStage(program, {&operand, 1});
  stage.kind = fusion::Kind::kReduction;
  stage.reduction = {op, axis};
}

uint32_t AddTerm(fusion::Stage& stage, std::string_view op, std::span<const uint32_t> operands,
                 DType dtype) {
  stage.terms.push_back({op, fusion::Numbers(operands), dtype});
  return stage.operands.size() + stage.terms.size() - 1;
}

void Normalization::AddStages(fusion::Program& program, uint32_t mean) const {
  AddReduction(program, "Mean", x, axis);
  AddTerm(AddStage(program, {{x, mean}}), "SquaredDifference", {{0, 1}});
  AddReduction(program, "Mean", mean + 1, axis);

  constexpr uint32_t kX = 0;
  constexpr uint32_t kMean = 1;
  constexpr uint32_t kVariance = 2;
  fusion::Stage& last = AddStage(program, {{x, mean, mean + 2}});
  const auto take = [&](std::optional<uint32_t> value) -> uint32_t {
    if (value) last.operands.push_back(*value);
    return last.operands.size() - 1;
  };
  const uint32_t own_epsilon = take(epsilon);
  const uint32_t own_scale = take(scale);
  const uint32_t own_offset = take(offset);
  const auto apply = [&](std::string_view op, uint32_t a, uint32_t b) {
    return AddTerm(last, op, {{a, b}});
  };
  const uint32_t variance = epsilon ? apply("AddV2", kVariance, own_epsilon) : kVariance;
  const uint32_t factor = AddTerm(last, "Rsqrt", {&variance, 1});
  if (subtracts_last && scale && offset) {
    const uint32_t gain = apply("Mul", own_scale, factor);
    const uint32_t shift = apply("Sub", own_offset, apply("Mul", kMean, gain));
    apply("AddV2", apply("Mul", kX, gain), shift);
    return;
  }
  uint32_t value = apply(subtracts_last ? "Mul" : "Sub", kX, subtracts_last ? factor : kMean);
  value = subtracts_last ? apply("Sub", value, apply("Mul", kMean, factor))
                         : apply("Mul", value, factor);
  if (scale) value = apply("Mul", value, own_scale);
  if (offset) apply("AddV2", value, own_offset);
}

}  // namespace tensorloom
