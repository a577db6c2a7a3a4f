#include <numbers>

#include "autodiff/tape.h"
#include "ops/nn/fusion.h"

namespace tensorloom {
namespace {

Value EmitActivation(std::string_view op, const Value& x, const Attrs& attrs) {
  using std::numbers::sqrt2;
  if (op == "LeakyRelu") return Emit(op, {x}, {{"alpha", attrs.GetFloat("leakyrelu_alpha")}});
  if (op == "_FusedHardSwish") return x * Emit("Relu6", {x + 3}) * (1.0 / 6);
  if (op == "GeluExact") return x * Emit("Erfc", {x * (-sqrt2 / 2)}) * 0.5;
  if (op != "GeluApproximate") return Emit(op, {x});
  return x * Emit("Sigmoid", {(x * x * 0.044715 + 1) * x * (2 * sqrt2 * std::numbers::inv_sqrtpi)});
}

}  // namespace

Value FusedOps::EmitUnfused(Value result, const Values& inputs, const Attrs& attrs,
                            int inner_dims) const {
  Dims channels = {-1};
  channels.resize(1 + inner_dims, 1);
  for (const Step& step : steps_) {
    const auto per_channel = [&](int index) {
      return Reshape(inputs[step.first_input + index], IntVector(channels));
    };
    if (step.op == "BiasAdd") {
      result = result + per_channel(0);
    } else if (step.op == "FusedBatchNorm") {
      const Value scale = Emit("Rsqrt", {per_channel(3) + attrs.GetFloat("epsilon")});
      result = result - per_channel(2);
      result = result * (scale * per_channel(0));
      result = result + per_channel(1);
    } else if (step.op == "Add" || step.op == "Prelu") {
      result = Emit(step.op == "Add" ? "AddV2" : "Prelu", {result, inputs[step.first_input]});
    } else {
      result = EmitActivation(step.op, result, attrs);
    }
  }
  return result;
}

void FusedGradient(GradientContext& c, std::string_view product, const Attrs& product_attrs,
                   int inner_dims) {
  Graph* graph = CurrentGraph();
  Tape tape(false, graph != nullptr ? graph->shared_from_this() : nullptr);
  GradientRequest request{{}, {c.upstream()}, {}};
  // Copies, so that a value that is passed twice is two sources.
  for (int i = 0; i < c.num_inputs(); ++i) {
    request.sources.push_back(Emit("Identity", {c.input(i)}));
    if (c.needs(i)) tape.Watch(request.sources[i]);
  }
  const Values& inputs = request.sources;
  tape.Start();
  request.targets = {FusedOps(c.attrs()).EmitUnfused(
      Emit(product, {inputs[0], inputs[1]}, product_attrs), inputs, c.attrs(), inner_dims)};
  const Gradients gradients = tape.Differentiate(request);
  for (int i = 0; i < c.num_inputs(); ++i) c.Set(i, gradients[i]);
}

}  // namespace tensorloom
