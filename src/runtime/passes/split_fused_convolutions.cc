// A converter fuses a convolution with its bias and activation. Apart, they are open to the other
// passes, which fuse them again with the padding before them and the residual after them.
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

// Whether the step's fused ops are a bias and perhaps an activation, which as ops of their own
// accept the same operands.
bool CanSplit(const Step& step, const Facts& facts) {
  const Attrs& attrs = step.bound->attrs();
  const std::vector<std::string>& ops = attrs.GetStrings("fused_ops");
  if (!IsFloatStep(step) || ops.empty() || ops.size() > 2 || ops[0] != "BiasAdd" ||
      step.inputs.size() != (ops.back() == "Prelu" ? 4 : 3) ||
      attrs.GetString("data_format") != "NHWC" ||
      attrs.GetStringOr("filter_format", "HWIO") != "HWIO") {
    return false;
  }
  const Shape bias = facts.ShapeOf(step.inputs[2]);
  if (bias.rank() != 1) return false;
  if (ops.back() != "Prelu") {
    return ops.size() == 1 || ops[1] == "Relu" || ops[1] == "Relu6" || ops[1] == "LeakyRelu";
  }
  const Shape slopes = facts.ShapeOf(step.inputs[3]);
  return slopes.is_known() && slopes.rank() >= 1 && slopes.rank() <= 4 &&
         slopes.dim(-1) == bias.dim(0) && ApproximateSize(slopes.Slice(0, -1)) == 1;
}

}  // namespace

void SplitFusedConvolutions(Plan& plan, const Facts& facts) {
  std::vector<std::pair<size_t, Step>> added;
  for (size_t i = plan.setup.num_steps; i < plan.steps.size(); ++i) {
    Step& step = plan.steps[i];
    const bool is_depthwise = Is(step, "FusedDepthwiseConv2dNative");
    if (!(is_depthwise || Is(step, "_FusedConv2D")) || !CanSplit(step, facts)) continue;
    const Attrs attrs = step.bound->attrs();
    const std::vector<Slot> operands = step.inputs;
    step.bound =
        BindOp(is_depthwise ? "DepthwiseConv2dNative" : "Conv2D", DTypes(2, DType::kFloat32),
               attrs.Pick({"strides", "padding", "explicit_paddings", "dilations"}));
    step.inputs.resize(2);
    size_t next = 2;
    for (const std::string& op : attrs.GetStrings("fused_ops")) {
      Step& earlier = added.emplace_back(i, step).second;
      step.inputs = earlier.outputs = {plan.NewSlot()};
      if (next < operands.size()) step.inputs.push_back(operands[next++]);
      step.bound = BindOp(op, DTypes(step.inputs.size(), DType::kFloat32),
                          {{"alpha", attrs.GetFloat("leakyrelu_alpha")}});
    }
  }
  plan.InsertSteps(std::move(added));
}

}  // namespace tensorloom
