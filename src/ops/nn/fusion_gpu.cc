// The `fused_ops` attribute as terms of a shader, in the order in which the CPU applies them.
#include <numbers>

#include "gpu/epilogue.h"
#include "ops/math/elementwise_gpu.h"
#include "ops/nn/fusion.h"

namespace tensorloom {
namespace {

using Term = gpu::EpilogueStage::Value;

Term ApplyNumber(gpu::EpilogueStage& stage, std::string_view op, Term x, double number) {
  return stage.Apply(op, x, Tensor::Scalar(static_cast<float>(number)));
}

// What these activations multiply their input by.
Term GateOf(gpu::EpilogueStage& stage, std::string_view op, Term x) {
  if (op == "_FusedHardSwish") {
    return ApplyNumber(stage, "RealDiv", stage.Apply("Relu6", {ApplyNumber(stage, "AddV2", x, 3)}),
                       6);
  }
  constexpr double kScale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const Term square = ApplyNumber(stage, "Mul", stage.Apply("Square", {x}), 0.044715 * kScale);
  return stage.Apply("Sigmoid",
                     {stage.Apply("Mul", {ApplyNumber(stage, "AddV2", square, kScale), x})});
}

}  // namespace

std::vector<gpu::EpilogueStage> FusedOps::ToGpuEpilogue(const KernelContext& c,
                                                        int channel_axis) const {
  std::vector<gpu::EpilogueStage> stages;
  if (steps_.empty()) return stages;
  gpu::EpilogueStage& stage = stages.emplace_back(c.output_shape(0));
  Term x = gpu::EpilogueStage::kSums;
  for (const auto& [op, first_input] : steps_) {
    const auto per_channel = [&](int index) {
      return stage.Take(
          AlongAxis(c.input(first_input + index), channel_axis, c.output_shape(0).rank()));
    };
    if (op == "BiasAdd") {
      x = stage.Apply("AddV2", {x, per_channel(0)});
    } else if (op == "FusedBatchNorm") {
      const Term variance =
          ApplyNumber(stage, "AddV2", per_channel(3), c.attrs().GetFloat("epsilon"));
      const Term scale = stage.Apply("Mul", {stage.Apply("Rsqrt", {variance}), per_channel(0)});
      x = stage.Apply("Mul", {stage.Apply("Sub", {x, per_channel(2)}), scale});
      x = stage.Apply("AddV2", {x, per_channel(1)});
    } else if (op == "Add" || op == "Prelu") {
      x = stage.Apply(op == "Add" ? "AddV2" : "Prelu", x, c.input(first_input));
    } else if (op == "LeakyRelu") {
      x = ApplyNumber(stage, "Prelu", x, c.attrs().GetFloat("leakyrelu_alpha"));
    } else if (op == "GeluApproximate" || op == "_FusedHardSwish") {
      x = stage.Apply("Mul", {x, GateOf(stage, op, x)});
    } else {
      x = stage.Apply(op == "GeluExact" ? std::string_view("_GeluByErfc") : op, {x});
    }
  }
  if (c.output_type(0) != DType::kFloat32) stage.Apply("Cast", {x}, c.output_type(0));
  return stages;
}

}  // namespace tensorloom
