// Layer normalization over the last axis, a row at a time.
#include <optional>

#include "compute/normalize.h"
#include "runtime/fused/cpu_loops.h"
#include "runtime/fused/stages.h"

namespace tensorloom {
namespace {

class NormalizationLoop final : public Loop {
 public:
  NormalizationLoop(const Normalization& norm, bool may_overwrite)
      : norm_(norm), may_overwrite_(may_overwrite) {
    num_stages = Normalization::kNumStages;
  }

  Tensor Run(const Values& values) override {
    const auto data = [&](std::optional<uint32_t> value) {
      return value ? values[*value].data<float>() : nullptr;
    };
    const Tensor& x = values[norm_.x];
    const auto width = static_cast<size_t>(x.dim(-1));
    Tensor result = may_overwrite_ && x.is_exclusive() ? x : Tensor(DType::kFloat32, x.shape());
    const float* epsilon = data(norm_.epsilon);
    const RowNorm row = {epsilon != nullptr ? *epsilon : 0, data(norm_.scale), data(norm_.offset),
                         norm_.subtracts_last};
    NormalizeRows(x.data<float>(), x.size() / width, width, row, result.mutable_data<float>());
    return result;
  }

 private:
  Normalization norm_;
  bool may_overwrite_;
};

// Reads a Normalization off the stages, and then checks that it writes exactly those.
std::optional<Normalization> Recognize(const ShapedProgram& shaped, int stage) {
  const fusion::Stage& last = shaped.stage(stage + Normalization::kNumStages - 1);
  Normalization norm;
  norm.axis = shaped.stage(stage).reduction.axis;
  norm.x = shaped.stage(stage).operands[0];
  const auto& terms = last.terms;
  for (size_t i = 0; i < terms.size(); ++i) {
    const bool multiplies = terms[i].op == "Mul";
    for (const uint32_t number : terms[i].operands) {
      norm.subtracts_last |= multiplies && number == 0;
      // The first three are x and its moments.
      if (number < 3 || number >= last.operands.size()) continue;
      (multiplies ? norm.scale : i == 0 ? norm.epsilon : norm.offset) = last.operands[number];
    }
  }
  fusion::Program written;
  norm.AddStages(written, shaped.ValueOf(stage));
  for (int i = 0; i < Normalization::kNumStages; ++i) {
    if (written.stages[i] != shaped.stage(stage + i)) return std::nullopt;
  }
  return norm;
}

}  // namespace

std::unique_ptr<Loop> TryNormalizationLoop(const ShapedProgram& shaped, int stage) {
  const int last = stage + Normalization::kNumStages - 1;
  if (shaped.stage(stage).kind != fusion::Kind::kReduction || last >= shaped.program.num_stages())
    return nullptr;
  for (int i = stage; i < last; ++i) {
    if (!shaped.IsDoneBy(shaped.ValueOf(i), last)) return nullptr;
  }
  const std::optional<Normalization> norm = Recognize(shaped, stage);
  if (!norm) return nullptr;
  const Shape& x = shaped.shapes[norm->x];
  const auto is_row = [&](std::optional<uint32_t> value) {
    if (!value) return true;
    const Shape& row = shaped.shapes[*value];
    return *value < shaped.ValueOf(stage) && row.rank() >= 1 && row.rank() <= x.rank() &&
           row.dim(-1) == x.dim(-1) && row.num_elements() == x.dim(-1);
  };
  if (NormalizeAxis(norm->axis, x.rank()) != x.rank() - 1 || !is_row(norm->scale) ||
      !is_row(norm->offset) || (norm->epsilon && !shaped.shapes[*norm->epsilon].is_scalar())) {
    return nullptr;
  }
  return std::make_unique<NormalizationLoop>(*norm, shaped.IsDoneBy(norm->x, last));
}

}  // namespace tensorloom
