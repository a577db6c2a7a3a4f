// Reads the fused forms of Grappler and of the TensorFlow.js converter.
#include "ops/nn/fusion.h"

#include <algorithm>
#include <numbers>

#include "ops/nn/tensor_math.h"

namespace tensorloom {
namespace {

int OperandCount(std::string_view op) {
  if (op == "FusedBatchNorm") return 4;
  if (op == "BiasAdd" || op == "Add" || op == "Prelu") return 1;
  for (const std::string_view activation : {"Relu", "Relu6", "LeakyRelu", "Elu", "Sigmoid", "Tanh",
                                            "GeluExact", "GeluApproximate", "_FusedHardSwish"}) {
    if (op == activation) return 0;
  }
  Fail(Code::kUnimplemented, "fused_ops holds ", op, ", which is not supported");
}

bool IsPerChannel(std::string_view op) { return op == "BiasAdd" || op == "FusedBatchNorm"; }

// What these activations multiply their input by.
Tensor GateOf(std::string_view op, const Tensor& x) {
  if (op == "_FusedHardSwish") return Apply("RealDiv", Apply("Relu6", Apply("AddV2", x, 3)), 6);
  if (op == "GeluExact") {
    return Apply("Mul", Apply("Erfc", Apply("Mul", x, -std::numbers::sqrt2 / 2)), 0.5);
  }
  // (1 + tanh(u)) / 2 is sigmoid(2u).
  constexpr double kScale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  Tensor gate = Apply("Square", x);
  ApplyInPlace("Mul", gate, 0.044715 * kScale);
  ApplyInPlace("AddV2", gate, kScale);
  ApplyInPlace("Mul", gate, x);
  ApplyInPlace("Sigmoid", gate);
  return gate;
}

}  // namespace

FusedOps::FusedOps(const Attrs& attrs) {
  if (!attrs.Has("fused_ops")) return;
  for (const std::string& op : attrs.GetStrings("fused_ops")) {
    // The converter's mark for a missing bias.
    if (op == "NoOp") continue;
    steps_.push_back({op, end_of_inputs_});
    end_of_inputs_ += OperandCount(op);
  }
}

void FusedOps::CheckOperands(const ShapeContext& c, const Shape& result, int channel_axis) const {
  TL_REQUIRE(c.num_inputs() == end_of_inputs_, "fused_ops needs ", end_of_inputs_ - 2,
             " arguments, but there are ", c.num_inputs() - 2);
  for (const Step& step : steps_) {
    for (int i = step.first_input; i < step.first_input + OperandCount(step.op); ++i) {
      const Shape& operand = c.input(i);
      TL_REQUIRE(c.input_type(i) == c.input_type(0), "The operand of ", step.op, " must be ",
                 c.input_type(0), ", but is ", c.input_type(i));
      if (IsPerChannel(step.op)) {
        // Grappler also fuses an Add whose operand has leading dimensions of 1.
        const Shape channels = Shape(Dims(std::max(operand.rank(), 1), 1));
        TL_REQUIRE(operand.IsCompatibleWith(channels.WithDim(-1, result.dim(channel_axis))),
                   step.op, " needs a value for each channel of ", result, ", but has ", operand);
      } else {
        TL_REQUIRE(BroadcastShapes(result, operand).IsCompatibleWith(result), "The operand ",
                   operand, " of ", step.op, " does not broadcast to ", result);
      }
    }
  }
}

FusedOps::Split FusedOps::SplitForEpilogue(const KernelContext& c, int channel_axis) const {
  Split split;
  if (steps_.empty() || c.output_type(0) != DType::kFloat32) return split;
  const Shape& result = c.output_shape(0);
  const bool is_channels_last = channel_axis == result.rank() - 1;
  const auto is_next = [&](std::string_view op) {
    return split.count < steps_.size() && steps_[split.count].op == op;
  };
  const auto operand = [&]() -> const Tensor& { return c.input(steps_[split.count].first_input); };
  const auto take = [&](const float*& pointer) {
    pointer = operand().data<float>();
    ++split.count;
  };
  Epilogue& epilogue = split.epilogue;
  if (is_next("BiasAdd")) take(epilogue.bias);
  if (is_next("Add") && is_channels_last && operand().shape() == result) take(epilogue.addend);
  if (is_next("Prelu")) {
    const Tensor& slopes = operand();
    if (is_channels_last && slopes.rank() > 0 && slopes.dim(-1) == result.dim(-1) &&
        slopes.size() == static_cast<size_t>(slopes.dim(-1))) {
      epilogue.activation = Activation::kPrelu;
      take(epilogue.slopes);
    }
  } else if (is_next("LeakyRelu")) {
    epilogue.activation = Activation::kLeakyRelu;
    epilogue.leak = c.attrs().GetFloat("leakyrelu_alpha");
    ++split.count;
  } else if (is_next("Relu") || is_next("Relu6")) {
    epilogue.activation = is_next("Relu") ? Activation::kRelu : Activation::kRelu6;
    ++split.count;
  }
  return split;
}

void FusedOps::Finish(const KernelContext& c, const Split& split, int channel_axis,
                      Tensor& result) const {
  for (size_t i = split.count; i < steps_.size(); ++i) {
    const auto& [op, first_input] = steps_[i];
    const auto per_channel = [&](int index) {
      Dims dims = {result.dim(channel_axis)};
      dims.resize(result.rank() - channel_axis, 1);
      return c.input(first_input + index).Reshaped(Shape(std::move(dims)));
    };
    if (op == "BiasAdd") {
      ApplyInPlace("AddV2", result, per_channel(0));
    } else if (op == "FusedBatchNorm") {
      const Tensor variance = Apply("AddV2", per_channel(3), c.attrs().GetFloat("epsilon"));
      ApplyInPlace("Sub", result, per_channel(2));
      ApplyInPlace("Mul", result, Apply("Mul", Apply("Rsqrt", variance), per_channel(0)));
      ApplyInPlace("AddV2", result, per_channel(1));
    } else if (op == "Add" || op == "Prelu") {
      ApplyInPlace(op == "Add" ? "AddV2" : "Prelu", result, c.input(first_input));
    } else if (op == "LeakyRelu") {
      ApplyInPlace("Prelu", result, c.attrs().GetFloat("leakyrelu_alpha"));
    } else if (op.starts_with("Gelu") || op == "_FusedHardSwish") {
      ApplyInPlace("Mul", result, GateOf(op, result));
    } else {
      ApplyInPlace(op, result);
    }
  }
}

}  // namespace tensorloom
