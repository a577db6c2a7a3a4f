// Steps that only prepare an operand's layout become attributes of the product that takes it.
#include <algorithm>
#include <numeric>

#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

// Keeps the sums below far from overflow.
constexpr int64_t kMaxFoldedPadding = 1 << 16;

class LayoutFolder {
 public:
  LayoutFolder(Plan& plan, const Facts& facts) : plan_(plan), facts_(facts), index_(plan) {}

  void Run() {
    for (Step& step : plan_.steps) {
      if (!IsPure(step)) continue;
      if (Is(step, "Transpose")) JoinTransposes(step);
      if (IsMatMul(step)) FoldTransposes(step);
      if (plan_.policy == DevicePolicy::kGpu && step.bound->op().name().starts_with("BatchMatMul"))
        FoldIntoEinsum(step);
      if (IsValidConvolution2d(step) && !FoldDilation(step)) FoldPad(step);
    }
  }

 private:
  // A constant's elements if it has that shape and they are small and not negative. Else empty.
  Dims Ints(Slot slot, const Shape& shape) const {
    const Tensor* tensor = index_.Constant(slot);
    if (tensor == nullptr || tensor->shape() != shape) return {};
    Dims values = tensor->ToInts();
    const auto fits = [](int64_t value) { return value >= 0 && value < kMaxFoldedPadding; };
    return std::ranges::all_of(values, fits) ? values : Dims();
  }

  Step* ProducerIf(Slot slot, std::string_view op) const {
    Step* step = index_.Producer(slot);
    return step != nullptr && Is(*step, op) ? step : nullptr;
  }

  static void SetAttrs(Step& step, const Attrs& changes) {
    Attrs attrs = step.bound->attrs();
    for (const auto& [name, value] : changes) attrs.Set(name, value);
    step.bound = BindOp(step.bound->op().name(), step.bound->input_types(), attrs);
  }

  // Empty unless the step is a Transpose by a constant that suits its input's known rank.
  Dims PermutationOf(const Step* step) const {
    if (step == nullptr || !Is(*step, "Transpose")) return {};
    Dims order = Ints(step->inputs[1], {facts_.ShapeOf(step->inputs[0]).rank()});
    return std::ranges::is_permutation(order, InOrder(order.size())) ? order : Dims();
  }

  static Dims InOrder(size_t size) {
    Dims order(size);
    std::iota(order.begin(), order.end(), 0);
    return order;
  }

  void JoinTransposes(Step& step) {
    Dims order = PermutationOf(&step);
    if (order.empty()) return;
    const Step* before = index_.Producer(step.inputs[0]);
    const Dims first = PermutationOf(before);
    if (first.size() == order.size()) {
      for (int64_t& axis : order) axis = first[axis];
      const DType type = step.bound->input_types()[1];
      step.inputs = {before->inputs[0], plan_.AddConstant(Tensor::IntVector(type, order))};
    }
    if (order == InOrder(order.size())) MakeIdentity(step, step.inputs[0]);
  }

  void FoldTransposes(Step& step) {
    for (const int side : {0, 1}) {
      const Step* before = index_.Producer(step.inputs[side]);
      Dims order = PermutationOf(before);
      // A transposed weight is computed once, and one in rows suits the vector product better.
      if (order.size() < 2 || index_.IsSteady(step.inputs[side])) continue;
      std::swap(order[order.size() - 2], order.back());
      if (order != InOrder(order.size())) continue;
      const char* const flags[2][2] = {{"adj_x", "adj_y"}, {"transpose_a", "transpose_b"}};
      const char* flag = flags[Is(step, "MatMul") ? 1 : 0][side];
      step.inputs[side] = before->inputs[0];
      SetAttrs(step, {{flag, !step.bound->attrs().GetBool(flag)}});
    }
  }

  // A shader walks a stack of matrices in any order, as long as the neighbours in memory are within
  // a matrix. So attention needs no copies to part its heads and to join them.
  void FoldIntoEinsum(Step& step) {
    constexpr std::string_view kStackLabels = "abcdef";
    const Shape result = facts_.ShapeOf(step.outputs[0]);
    const int stack_rank = result.rank() - 2;
    if (stack_rank < 1 || stack_rank > std::ssize(kStackLabels) ||
        FindGpuKernel(*step.bound) == nullptr ||
        !OpRegistry::Global().Get("Einsum").is_implemented())
      return;
    const Shape stack = result.Slice(0, -2);
    const std::string labels(kStackLabels.substr(0, stack_rank));
    const auto is_in_matrix = [](const std::string& term) { return term.back() >= 'x'; };
    std::string terms[] = {labels + (step.bound->attrs().GetBool("adj_x") ? "yx" : "xy"),
                           labels + (step.bound->attrs().GetBool("adj_y") ? "zy" : "yz"),
                           labels + "xz"};
    std::vector<Slot> inputs = step.inputs;
    for (const int side : {0, 1}) {
      // Einsum's labels do not broadcast.
      const Shape shape = facts_.ShapeOf(inputs[side]);
      if (!stack.is_known() || shape.rank() != result.rank() || shape.Slice(0, -2) != stack) return;
      const Step* before = index_.Producer(inputs[side]);
      const Dims order = PermutationOf(before);
      std::string term = terms[side];
      for (size_t i = 0; i < order.size(); ++i) term[order[i]] = terms[side][i];
      if (order.empty() || !is_in_matrix(term) || index_.IsSteady(inputs[side])) continue;
      terms[side] = term;
      inputs[side] = before->inputs[0];
    }
    Step* after = index_.SoleConsumer(step.outputs[0]);
    const Dims order = PermutationOf(after);
    std::string term;
    for (const int64_t axis : order) term += terms[2][axis];
    if (!order.empty() && is_in_matrix(term)) {
      terms[2] = term;
      MakeIdentity(*after, step.outputs[0]);
    } else if (inputs == step.inputs) {
      return;
    }
    step.inputs = std::move(inputs);
    step.bound = BindOp("Einsum", step.bound->input_types(),
                        {{"equation", StrCat(terms[0], ",", terms[1], "->", terms[2])}});
  }

  static bool IsValidConvolution2d(const Step& step) {
    return IsConvolution(step) && !Is(step, "Conv3D") &&
           step.bound->attrs().GetString("padding") == "VALID" &&
           step.bound->attrs().GetInts("explicit_paddings").empty();
  }

  void FoldPad(Step& convolution) {
    const Step* pad = ProducerIf(convolution.inputs[0], "Pad");
    const Dims pads = pad != nullptr ? Ints(pad->inputs[1], {4, 2}) : Dims();
    if (pads.empty() || pads[0] + pads[1] + pads[6] + pads[7] != 0) return;
    convolution.inputs[0] = pad->inputs[0];
    SetAttrs(convolution, {{"padding", "EXPLICIT"}, {"explicit_paddings", pads}});
  }

  // TensorFlow writes a dilated convolution as SpaceToBatchND, a plain one, and BatchToSpaceND.
  bool FoldDilation(Step& convolution) {
    const Step* scatter = ProducerIf(convolution.inputs[0], "SpaceToBatchND");
    Step* gather = index_.SoleConsumer(convolution.outputs[0]);
    const Attrs& attrs = convolution.bound->attrs();
    const Dims ones(4, 1);
    if (scatter == nullptr || gather == nullptr || !Is(*gather, "BatchToSpaceND") ||
        attrs.GetInts("strides") != ones || attrs.GetInts("dilations") != ones) {
      return false;
    }
    const Dims block = Ints(scatter->inputs[1], {2});
    const Dims pads = Ints(scatter->inputs[2], {2, 2});
    const Dims crops = Ints(gather->inputs[2], {2, 2});
    // With known sizes, inference has checked that the blocks fit.
    const Shape result = facts_.ShapeOf(gather->outputs[0]);
    if (block.empty() || pads.empty() || crops.empty() || Ints(gather->inputs[1], {2}) != block ||
        result.rank() != 4 || result.dim(1) <= 0 || result.dim(2) <= 0) {
      return false;
    }
    Dims padding(8, 0);
    for (size_t i = 0; i < 4; ++i) {
      if (pads[i] < crops[i]) return false;
      padding[2 + i] = pads[i] - crops[i];
    }
    convolution.inputs[0] = scatter->inputs[0];
    SetAttrs(convolution, {{"padding", "EXPLICIT"},
                           {"explicit_paddings", padding},
                           {"dilations", Dims{1, block[0], block[1], 1}}});
    MakeIdentity(*gather, convolution.outputs[0]);
    return true;
  }

  Plan& plan_;
  const Facts& facts_;
  const PlanIndex index_;
};

}  // namespace

void FoldLayout(Plan& plan, const Facts& facts) { LayoutFolder(plan, facts).Run(); }

}  // namespace tensorloom
