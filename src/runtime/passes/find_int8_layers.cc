// Makes one step of the dozen with which Keras spells a layer that it has quantized to int8.
#include <algorithm>

#include "runtime/passes/match_int8_layer.h"
#include "runtime/passes/passes.h"

namespace tensorloom {
namespace {

constexpr DType kFloat = DType::kFloat32;
constexpr DType kInt = DType::kInt32;

struct Input {
  Slot slot;
  DType dtype = kFloat;
};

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
  Slot Add(std::string_view op, std::initializer_list<Input> inputs, const Attrs& attrs) {
    const size_t position = index_.PositionOf(*replaced_);
    auto place = added_.end();
    while (place != added_.begin() && place[-1].first > position) --place;
    Step& step = added_.emplace(place, position, Step())->second;
    DTypes types;
    for (const Input& input : inputs) {
      step.inputs.push_back(input.slot);
      types.push_back(input.dtype);
    }
    step.bound = BindOp(op, types, attrs);
    step.name = replaced_->name;
    step.outputs = {plan_.NewSlot()};
    return step.outputs[0];
  }

  Slot Add(std::string_view op, std::initializer_list<Input> inputs) { return Add(op, inputs, {}); }

  Input Ints(std::span<const int64_t> values) {
    return {plan_.AddConstant(Tensor::IntVector(kInt, values)), kInt};
  }

  Slot Zeros(DType dtype, const Shape& shape) {
    return plan_.AddConstant(Tensor::Zeros(dtype, shape));
  }

  Slot Reshaped(Slot slot, DType dtype, const Shape& shape) {
    if (facts_.ShapeOf(slot) == shape) return slot;
    return Add("Reshape", {{slot, dtype}, Ints(shape.dims())});
  }

  // With the axes that follow `rows` replaced by `rest`.
  Slot WithRows(Slot slot, const Shape& rows, const Shape& rest) {
    if (std::ranges::count(rows.dims(), kUnknownDim) <= 1) {
      return Reshaped(slot, kFloat, rows.Concat(rest));
    }
    const Slot all = Add("Shape", {{slot}});
    const int64_t begin[] = {0}, size[] = {rows.rank()};
    const Slot first = Add("Slice", {{all, kInt}, Ints(begin), Ints(size)});
    const Slot sizes = Add("ConcatV2", {{first, kInt}, Ints(rest.dims()), {Zeros(kInt, {}), kInt}});
    return Add("Reshape", {{slot}, {sizes, kInt}});
  }

  // Shaders multiply only floats. The sums were to be rounded to float32 in any case.
  void MultiplyAsFloats(Step& product) {
    if (product.bound->input_types()[0] != DType::kInt8) return;
    replaced_ = &product;
    std::vector<Slot>& inputs = product.inputs;
    Attrs attrs;
    attrs.Set("DstT", kFloat);
    for (Slot& slot : inputs) slot = Add("Cast", {{slot, DType::kInt8}}, attrs);
    Attrs flips;
    flips.Set("adj_y", product.bound->attrs().GetBoolOr("adj_y", false));
    inputs = {Add("BatchMatMulV2", {{inputs[0]}, {inputs[1]}}, flips)};
    attrs.Set("DstT", kInt);
    product.bound = BindOp("Cast", {kFloat}, attrs);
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
    Attrs attrs;
    attrs.Set("depth_first", layer.is_depth_first);
    attrs.Set("range", "Symmetric");
    attrs.Set("epsilon", layer.epsilon);
    if (Step* next = index_.SoleConsumer(replaced_->outputs[0]);
        next && (Is(*next, "Relu") || Is(*next, "Relu6"))) {
      replaced_ = next;
      attrs.Set("activation", Is(*next, "Relu") ? "Relu" : "Relu6");
    }
    const Shape matrix = layer.is_depth_first ? Shape{depth, outputs} : Shape{outputs, depth};
    const Shape vector = {outputs};
    const Slot result =
        Add("_DynamicRangeMatMul",
            {{layer.depth.rank() > 1 ? WithRows(layer.x, layer.rows, {depth}) : layer.x},
             {Reshaped(layer.weights, DType::kInt8, matrix), DType::kInt8},
             {Add("Reciprocal", {{Reshaped(layer.weight_scales, kFloat, vector)}})},
             {bias != kNoSlot ? Reshaped(bias, kFloat, vector) : Zeros(kFloat, vector)}},
            attrs);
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
