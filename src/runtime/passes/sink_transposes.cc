// A model converted from ONNX keeps its channels first, and transposes around each convolution. The
// steps between two such transposes are done with the channels last instead, so that those cancel.
#include <algorithm>

#include "ops/math/elementwise.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

constexpr int64_t kToChannelsFirst[] = {0, 3, 1, 2};

class TransposeSinker {
 public:
  TransposeSinker(Plan& plan, const Facts& facts) : plan_(plan), facts_(facts), index_(plan) {}

  bool Run() {
    for (Step& step : std::span(plan_.steps).subspan(plan_.setup.num_steps)) {
      if (IsPure(step)) Sink(step);
    }
    const bool has_moved = !added_.empty();
    plan_.InsertSteps(std::move(added_));
    return has_moved;
  }

 private:
  // The step that gives the value by moving the channels first, or null.
  const Step* TransposeOf(Slot slot) const {
    const Step* step = index_.Producer(slot);
    return step != nullptr && Is(*step, "Transpose") &&
                   std::ranges::equal(index_.IntsAt(step->inputs[1]), kToChannelsFirst)
               ? step
               : nullptr;
  }

  // A constant that broadcasts along the channels, or the rows of a table, in their new places.
  Slot Rearranged(const Tensor& constant, bool is_table) {
    if (is_table) {
      Dims pads = constant.ToInts();
      std::rotate(pads.begin() + 2, pads.begin() + 4, pads.end());
      return plan_.AddConstant(Tensor::IntVector(constant.dtype(), pads).Reshaped({4, 2}));
    }
    const auto size = static_cast<int64_t>(constant.size());
    const bool fits = size == 1 || (size > 0 && constant.rank() >= 3 && constant.dim(-3) == size);
    return fits ? plan_.AddConstant(constant.Reshaped({size})) : kNoSlot;
  }

  void Sink(Step& step) {
    const bool pads = Is(step, "Pad") || Is(step, "PadV2") || Is(step, "MirrorPad");
    const bool joins = Is(step, "ConcatV2");
    const bool is_elementwise = step.bound->op().kernel == ElementwiseKernel || Is(step, "Add") ||
                                Is(step, "AddV2") || Is(step, "LeakyRelu");
    if (!pads && !joins && !is_elementwise) return;
    // With known sizes, inference has made the step's checks.
    const Shape shape = facts_.ShapeOf(step.outputs[0]);
    const auto is_transposed = [&](Slot slot) { return TransposeOf(slot) != nullptr; };
    const auto found = std::ranges::find_if(step.inputs, is_transposed);
    if (found == step.inputs.end() || shape.rank() != 4 || !shape.Slice(1).is_known()) return;
    const Step& transpose = *TransposeOf(*found);
    Step moved = step;
    for (size_t i = 0; i < moved.inputs.size(); ++i) {
      Slot& slot = moved.inputs[i];
      const Tensor* constant = index_.Constant(slot);
      if (const Step* before = TransposeOf(slot)) {
        slot = before->inputs[0];
      } else if (constant == nullptr) {
        return;
      } else if (joins) {
        if (i + 1 < moved.inputs.size()) return;
        const int64_t axis = kToChannelsFirst[NormalizeAxis(constant->ToInt("axis"), 4)];
        slot = plan_.AddConstant(Tensor::IntVector(constant->dtype(), Dims{axis}).Reshaped({}));
      } else if (constant->rank() > 0) {
        // Ops that do not broadcast need their constants whole.
        if (!pads && step.bound->op().shape != BroadcastShape) return;
        slot = Rearranged(*constant, pads);
        if (slot == kNoSlot) return;
      }
    }
    moved.outputs = {plan_.NewSlot()};
    step.bound =
        BindOp("Transpose", {step.bound->output_types()[0], transpose.bound->input_types()[1]});
    step.is_required = false;
    step.inputs = {moved.outputs[0], transpose.inputs[1]};
    added_.emplace_back(index_.PositionOf(step), std::move(moved));
  }

  Plan& plan_;
  const Facts& facts_;
  const PlanIndex index_;
  std::vector<std::pair<size_t, Step>> added_;
};

}  // namespace

bool SinkTransposes(Plan& plan, const Facts& facts) { return TransposeSinker(plan, facts).Run(); }

}  // namespace tensorloom
