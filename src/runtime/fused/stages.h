// Writes the stages of a fusion's program.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "runtime/fused/program.h"

namespace tensorloom {

// An expression, until it is given another kind. The reference lasts until the next is added.
fusion::Stage& AddStage(fusion::Program& program, std::span<const uint32_t> operands,
                        DType dtype = DType::kFloat32);

void AddReduction(fusion::Program& program, std::string_view op, uint32_t operand, int64_t axis);

// Returns the number of the term's value. The stage must have all its operands already.
uint32_t AddTerm(fusion::Stage& stage, std::string_view op, std::span<const uint32_t> operands,
                 DType dtype = DType::kFloat32);

// (x - mean) / sqrt(variance + epsilon) * scale + offset, with the moments along one axis.
struct Normalization {
  static constexpr int kNumStages = 4;

  // `mean` is the number that the value of the first of these stages will have.
  void AddStages(fusion::Program& program, uint32_t mean) const;

  int64_t axis = -1;
  // Numbers of values.
  uint32_t x = 0;
  std::optional<uint32_t> epsilon;
  std::optional<uint32_t> scale;
  std::optional<uint32_t> offset;
  // Whether x and its mean are scaled apart, as Keras does.
  bool subtracts_last = false;
};

}  // namespace tensorloom
