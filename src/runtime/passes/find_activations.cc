// Converters spell activations with several ops. On the CPU each becomes one step, which a product
// can mostly apply as it stores its sums. The GPU makes one shader of them as they are.
#include <algorithm>
#include <cmath>

#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

class ActivationFinder {
 public:
  explicit ActivationFinder(Plan& plan) : plan_(plan), index_(plan) {}

  void Run() {
    for (Step& step : plan_.steps) {
      if (!IsCpuFloatStep(&step)) continue;
      FindClamp(step);
      for (const size_t side : {0, 1}) {
        if (IsSum(step)) FindPrelu(step, side);
        if (IsSum(step)) FindPreluByAbs(step, side);
        if (Is(step, "Mul") || Is(step, "RealDiv")) FindHardSwish(step, side);
      }
    }
  }

 private:
  // A step's other operand beside a constant.
  struct WithConstant {
    Slot slot = kNoSlot;
    const Tensor* constant = nullptr;

    // NaN unless it is a scalar.
    float scalar() const {
      return constant != nullptr && constant->rank() == 0 ? *constant->data<float>() : NAN;
    }
  };

  struct Clamp {
    Slot slot = kNoSlot;
    float low = -INFINITY;
    float high = INFINITY;
  };

  static bool IsSum(const Step& step) { return Is(step, "Add") || Is(step, "AddV2"); }

  static bool IsCpuFloatStep(const Step* step) {
    return step != nullptr && step->site == Site::kCpu && IsFloatStep(*step);
  }

  const Step* Producer(Slot slot) const {
    const Step* step = slot != kNoSlot ? index_.Producer(slot) : nullptr;
    return IsCpuFloatStep(step) ? step : nullptr;
  }

  Slot InputOf(const Step* step, std::string_view op) const {
    return step != nullptr && Is(*step, op) ? step->inputs[0] : kNoSlot;
  }

  // For a commutative op.
  WithConstant Split(const Step* step, std::string_view op) const {
    if (InputOf(step, op) == kNoSlot) return {};
    const size_t side = IsConstant(step->inputs[0]) ? 1 : 0;
    const Tensor* constant = index_.Constant(step->inputs[1 - side]);
    return constant != nullptr ? WithConstant{step->inputs[side], constant} : WithConstant();
  }

  static void Replace(Step& step, std::string_view op, std::vector<Slot> inputs) {
    step.bound = BindOp(op, DTypes(inputs.size(), DType::kFloat32));
    step.inputs = std::move(inputs);
  }

  Clamp AsClamp(const Step* step) const {
    if (InputOf(step, "Relu") != kNoSlot) return {step->inputs[0], 0};
    if (InputOf(step, "Relu6") != kNoSlot) return {step->inputs[0], 0, 6};
    const WithConstant low = Split(step, "Maximum"), high = Split(step, "Minimum");
    if (low.scalar() == 0) return {low.slot, 0};
    return high.scalar() == 6 ? Clamp{high.slot, -INFINITY, 6} : Clamp();
  }

  void FindClamp(Step& step) {
    Clamp clamp = AsClamp(&step);
    if (const Clamp inner = AsClamp(Producer(clamp.slot)); inner.slot != kNoSlot) {
      clamp = {inner.slot, std::max(clamp.low, inner.low), std::min(clamp.high, inner.high)};
    }
    if (clamp.low == 0) Replace(step, clamp.high == 6 ? "Relu6" : "Relu", {clamp.slot});
  }

  // relu(x) + slopes * min(x, 0), or Keras's relu(x) + -slopes * relu(-x).
  void FindPrelu(Step& step, size_t side) {
    const Slot x = InputOf(Producer(step.inputs[side]), "Relu");
    const auto [part, factors] = Split(Producer(step.inputs[1 - side]), "Mul");
    if (x == kNoSlot || factors == nullptr) return;
    const WithConstant below = Split(Producer(part), "Minimum");
    const bool is_negated = InputOf(Producer(InputOf(Producer(part), "Relu")), "Neg") == x;
    if (!is_negated && (below.slot != x || below.scalar() != 0)) return;
    Tensor slopes(DType::kFloat32, factors->shape());
    for (size_t i = 0; i < slopes.size(); ++i) {
      const float factor = factors->data<float>()[i];
      // Its product with 0 would be NaN.
      if (!std::isfinite(factor)) return;
      slopes.mutable_data<float>()[i] = is_negated ? -factor : factor;
    }
    Replace(step, "Prelu", {x, plan_.AddConstant(std::move(slopes))});
  }

  // relu(x) + (x - |x|) * slopes, perhaps times a scalar.
  void FindPreluByAbs(Step& step, size_t side) {
    WithConstant factor = Split(Producer(step.inputs[1 - side]), "Mul");
    WithConstant slopes = Split(Producer(factor.slot), "Mul");
    if (slopes.constant == nullptr) std::swap(factor, slopes);
    const Step* gap = Producer(slopes.slot);
    const Slot x = InputOf(gap, "Sub"), positive = step.inputs[side];
    const Slot rectified = InputOf(Producer(positive), "Relu");
    if (x == kNoSlot || rectified == kNoSlot || (x != rectified && x != positive) ||
        InputOf(Producer(gap->inputs[1]), "Abs") != x ||
        (factor.constant != nullptr && factor.constant->rank() != 0)) {
      return;
    }
    // Adding a constant may move the others.
    const Tensor scalar = factor.constant != nullptr ? *factor.constant : Tensor::Scalar(1.0F);
    Replace(step, "_PreluByAbs",
            {x, plan_.AddConstant(*slopes.constant), plan_.AddConstant(scalar)});
  }

  // Looks back through a factor of about a sixth, as half-precision files round it, and lists it.
  Slot WithoutSixth(const Step* step, Slot otherwise, std::vector<float>& sixths) const {
    const bool divides = InputOf(step, "RealDiv") != kNoSlot && IsConstant(step->inputs[1]);
    const WithConstant scaled = Split(step, divides ? "RealDiv" : "Mul");
    const float factor = divides ? 1 / scaled.scalar() : scaled.scalar();
    if (!(std::abs(factor * 6 - 1) < 0.01F)) return otherwise;
    sixths.push_back(factor);
    return scaled.slot;
  }

  // x * relu6(x + 3) / 6, with the sixth in any place.
  void FindHardSwish(Step& step, size_t side) {
    std::vector<float> sixths;
    const Slot scaled = WithoutSixth(&step, kNoSlot, sixths);
    const Step* product = scaled != kNoSlot ? Producer(scaled) : &step;
    if (InputOf(product, "Mul") == kNoSlot) return;
    const auto operand = [&](size_t i) {
      return WithoutSixth(Producer(product->inputs[i]), product->inputs[i], sixths);
    };
    const Slot x = operand(side);
    const Step* sum = Producer(InputOf(Producer(operand(1 - side)), "Relu6"));
    const WithConstant shifted = Split(sum, sum != nullptr && Is(*sum, "Add") ? "Add" : "AddV2");
    if (sixths.size() != 1 || shifted.slot != x || shifted.scalar() != 3) return;
    // The order decides where a huge product overflows.
    Slot before = plan_.AddConstant(Tensor::Scalar(sixths[0]));
    Slot after = plan_.AddConstant(Tensor::Scalar(1.0F));
    if (product != &step) std::swap(before, after);
    Replace(step, "_HardSwish", {x, before, after});
  }

  Plan& plan_;
  const PlanIndex index_;
};

}  // namespace

void FindActivations(Plan& plan) { ActivationFinder(plan).Run(); }

}  // namespace tensorloom
