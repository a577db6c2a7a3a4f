// Replaces the steps that spell the exact GELU with one that does a third of their arithmetic.
#include <cmath>
#include <numbers>

#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

class GeluFinder {
 public:
  explicit GeluFinder(Plan& plan) : plan_(plan), index_(plan) {}

  void Run() {
    for (Step& step : plan_.steps) {
      if (Is(step, "Mul") && IsFloatStep(step) && !Replace(step, 0)) Replace(step, 1);
    }
  }

 private:
  // `factor` times the value in `slot`.
  struct Multiple {
    Slot slot;
    double factor = 1;
  };

  const Step* FloatProducer(Slot slot) const {
    const Step* step = index_.Producer(slot);
    return step != nullptr && IsFloatStep(*step) ? step : nullptr;
  }

  // Looks back through a few negations and constant factors.
  Multiple AsMultiple(Slot slot, Slot stop_at = kNoSlot) const {
    constexpr int kMaxSteps = 3;
    Multiple multiple = {slot};
    for (int i = 0; i < kMaxSteps && multiple.slot != stop_at; ++i) {
      const Step* step = FloatProducer(multiple.slot);
      if (step == nullptr || step->inputs.empty()) break;
      const size_t side = Is(*step, "Mul") && IsConstant(step->inputs[0]) ? 1 : 0;
      double factor = Is(*step, "Neg") ? -1 : NAN;
      if (Is(*step, "Mul")) factor = index_.ScalarAt(step->inputs[1 - side]);
      if (Is(*step, "RealDiv")) factor = 1.0 / index_.ScalarAt(step->inputs[1]);
      if (std::isnan(factor)) break;
      multiple = {step->inputs[side], multiple.factor * factor};
    }
    return multiple;
  }

  // If the value is 1 + erf(z), or the same as erfc(-z), then z.
  Multiple ArgumentOfGate(Slot slot, Slot x) const {
    const Step* step = FloatProducer(slot);
    if (step != nullptr && Is(*step, "Erfc")) {
      const Multiple argument = AsMultiple(step->inputs[0], x);
      return {argument.slot, -argument.factor};
    }
    if (step == nullptr || !IsAddition(*step)) return {kNoSlot};
    const size_t side = IsConstant(step->inputs[0]) ? 1 : 0;
    const Step* erf = FloatProducer(step->inputs[side]);
    if (erf == nullptr || !Is(*erf, "Erf") || index_.ScalarAt(step->inputs[1 - side]) != 1)
      return {kNoSlot};
    return AsMultiple(erf->inputs[0], x);
  }

  // (x / 2) * (1 + erf(x / sqrt(2))), with the half on the given side.
  bool Replace(Step& product, size_t side) {
    const Step* half = FloatProducer(product.inputs[side]);
    if (half == nullptr || !Is(*half, "Mul")) return false;
    const size_t place = IsConstant(half->inputs[0]) ? 1 : 0;
    const Slot x = half->inputs[place];
    const Multiple argument = ArgumentOfGate(product.inputs[1 - side], x);
    // As near as float32 comes to the root, or both half types.
    const double slack = product.bound->attrs().GetBoolOr(kWasHalf, false) ? 1.1e-4 : 2e-7;
    if (index_.ScalarAt(half->inputs[1 - place]) != 0.5 || argument.slot != x ||
        !(std::abs(argument.factor * std::numbers::sqrt2 - 1) < slack)) {
      return false;
    }
    const bool is_erfc = Is(*index_.Producer(product.inputs[1 - side]), "Erfc");
    product.bound = BindOp(is_erfc ? "_GeluByErfc" : "_Gelu", {DType::kFloat32});
    product.inputs = {x};
    return true;
  }

  Plan& plan_;
  const PlanIndex index_;
};

}  // namespace

void FindGelu(Plan& plan) { GeluFinder(plan).Run(); }

}  // namespace tensorloom
