// Makes one step of the dozen with which Keras spells a layer that it has quantized to int8.
#include <algorithm>

#include "runtime/passes/match_int8_layer.h"
#include "runtime/passes/passes.h"

namespace tensorloom {
namespace {

constexpr DType kFloat = DType::kFloat32;
constexpr DType kInt = DType::kInt32;

class Rewriter {
 public:
  explicit Rewriter(Plan& plan) : plan_(plan), facts_(plan, Trust::kDeclared), index_(plan) {}

  bool Run() {
    // All are matched first, since the index does not know the steps that are added.
    std::vector<std::pair<Step*, Int8Layer>> found;
    for (Step& step : plan_.steps) {
      if (auto layer = MatchInt8Layer(step, index_, facts_)) found.emplace_back(&step, *layer);
    }
    for (const auto& [division, layer] : found) {
      if (plan_.policy == DevicePolicy::kGpu) {
        MultiplyAsFloats(*layer.product);
      } else {
        Replace(*division, layer);
      }
    }
    plan_.InsertSteps(std::move(added_));
    return !found.empty();
  }

 private:
  // Adds a step before the one that is being replaced.
  Slot Add(std::string_view op, std::vector<Slot> inputs, const DTypes& types,
           const Attrs& attrs = {}) {
    const size_t position = index_.PositionOf(*replaced_);
    auto place = added_.end();
    while (place != added_.begin() && place[-1].first > position) --place;
    Step& step = added_.emplace(place, position, Step())->second;
    step.bound = BindOp(op, types, attrs);
    step.name = replaced_->name;
    step.inputs = std::move(inputs);
    return step.outputs.emplace_back(plan_.NewSlot());
  }

  Slot Ints(const Dims& values) { return plan_.AddConstant(Tensor::IntVector(kInt, values)); }

  Slot Reshaped(Slot slot, DType dtype, const Shape& shape) {
    if (facts_.ShapeOf(slot) == shape) return slot;
    return Add("Reshape", {slot, Ints(shape.dims())}, {dtype, kInt});
  }

  // With the axes that follow `rows` replaced by `rest`.
  Slot WithRows(Slot slot, const Shape& rows, const Shape& rest) {
    if (std::ranges::count(rows.dims(), kUnknownDim) <= 1) {
      return Reshaped(slot, kFloat, rows.Concat(rest));
    }
    const Slot all = Add("Shape", {slot}, {kFloat});
    const Slot first = Add("Slice", {all, Ints({0}), Ints({rows.rank()})}, DTypes(3, kInt));
    const Slot axis = plan_.AddConstant(Tensor::Scalar<int32_t>(0));
    const Slot sizes = Add("ConcatV2", {first, Ints(rest.dims()), axis}, DTypes(3, kInt));
    return Add("Reshape", {slot, sizes}, {kFloat, kInt});
  }

  // Shaders multiply only floats. The sums were to be rounded to float32 in any case.
  void MultiplyAsFloats(Step& product) {
    if (product.bound->input_types()[0] != DType::kInt8) return;
    replaced_ = &product;
    std::vector<Slot> operands = product.inputs;
    for (Slot& slot : operands) slot = Add("Cast", {slot}, {DType::kInt8}, {{"DstT", kFloat}});
    const Attrs attrs = {{"adj_y", product.bound->attrs().GetBoolOr("adj_y", false)}};
    product.inputs = {Add("BatchMatMulV2", operands, {kFloat, kFloat}, attrs)};
    product.bound = BindOp("Cast", {kFloat}, {{"DstT", kInt}});
  }

  void Replace(Step& division, const Int8Layer& layer) {
    const int64_t depth = layer.depth.num_elements();
    const int64_t outputs = layer.outputs.num_elements();
    replaced_ = &division;
    Slot bias = kNoSlot;
    if (Step* next = index_.SoleConsumer(division.outputs[0]); next && IsAddition(*next)) {
      const Slot other = next->inputs[next->inputs[0] == division.outputs[0] ? 1 : 0];
      if (layer.IsPerOutput(facts_.ShapeOf(other))) {
        replaced_ = next;
        bias = other;
      }
    }
    std::string activation = "None";
    if (Step* next = index_.SoleConsumer(replaced_->outputs[0]);
        next && (Is(*next, "Relu") || Is(*next, "Relu6"))) {
      replaced_ = next;
      activation = next->bound->op().name();
    }
    const Shape matrix = layer.is_depth_first ? Shape{depth, outputs} : Shape{outputs, depth};
    const Slot result =
        Add("_DynamicRangeMatMul",
            {layer.depth.rank() > 1 ? WithRows(layer.x, layer.rows, {depth}) : layer.x,
             Reshaped(layer.weights, DType::kInt8, matrix),
             Add("Reciprocal", {Reshaped(layer.weight_scales, kFloat, {outputs})}, {kFloat}),
             bias != kNoSlot ? Reshaped(bias, kFloat, {outputs})
                             : plan_.AddConstant(Tensor::Zeros(kFloat, {outputs}))},
            {kFloat, DType::kInt8, kFloat, kFloat},
            {{"depth_first", layer.is_depth_first},
             {"range", "Symmetric"},
             {"epsilon", layer.epsilon},
             {"activation", activation}});
    MakeIdentity(*replaced_,
                 layer.outputs.rank() > 1 ? WithRows(result, layer.rows, layer.outputs) : result);
  }

  Plan& plan_;
  const Facts facts_;
  const PlanIndex index_;
  Step* replaced_ = nullptr;
  std::vector<std::pair<size_t, Step>> added_;
};

}  // namespace

bool FindInt8Layers(Plan& plan) {
  const auto rounds = [](const Step& step) { return Is(step, "Round"); };
  return std::ranges::any_of(plan.steps, rounds) && Rewriter(plan).Run();
}

}  // namespace tensorloom
