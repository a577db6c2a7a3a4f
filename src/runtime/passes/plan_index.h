// What passes look up about a plan's values: who makes and uses them, and their shapes.
#pragma once

#include <string_view>
#include <vector>

#include "framework/shape_context.h"
#include "runtime/plan.h"

namespace tensorloom {

// Whether a pass may move, merge or drop the step.
bool IsPure(const Step& step);
// Whether it is that op.
bool Is(const Step& step, std::string_view op);
// Whether it is pure, and takes and gives only float32.
bool IsFloatStep(const Step& step);
// Whether it gives input 0 in another shape.
bool IsView(const Step& step);
// Whether it looks only at its inputs' shapes.
bool Measures(const Step& step);
// Whether it is a BiasAdd along the last axis, or an ordinary addition.
bool IsAddition(const Step& step);
// In any dtype and layout.
bool IsAnyMatMul(const Step& step);
bool IsAnyConvolution(const Step& step);
// Whether it is a float32 product or channels-last convolution, which can take an Epilogue.
bool IsMatMul(const Step& step);
bool IsConvolution(const Step& step);

// Whether some of the plan's values may be dead.
bool HasBranches(const Plan& plan);

// The elements in a known shape, roughly, which spares checks for overflow.
double ApproximateSize(const Shape& shape);

// The op of that name, with input types and attributes as given.
Ref<BoundOp> BindOp(std::string_view op, const DTypes& input_types, const Attrs& attrs = {});
// Makes the step pass `input` on as its first output, for Simplify to skip.
void MakeIdentity(Step& step, Slot input);

enum class Trust : uint8_t {
  // Only what feeds and variables are checked against, and what kernels are held to.
  kChecked,
  // Also the shapes that variables and loops declare. A run may prove them wrong.
  kDeclared,
};

// What is known before a run of each value.
class Facts {
 public:
  // `arguments` is what a function's caller knows, in place of what the plan does.
  Facts(const Plan& plan, Trust trust, std::span<const TensorInfo> arguments = {});

  // Not for a constant.
  const TensorInfo& operator[](Slot slot) const { return slots_[slot]; }
  // Unknown for a slot made since.
  Shape ShapeOf(Slot slot) const;

 private:
  const Plan& plan_;
  std::vector<TensorInfo> slots_;
};

// It describes the plan as it was, so a pass must not rely on it for what the pass has changed.
class PlanIndex {
 public:
  explicit PlanIndex(Plan& plan);

  // The pure step that gives the value, or null.
  Step* Producer(Slot slot) const;
  // The pure step that is the value's one use, if the producer can join it. Otherwise null.
  Step* SoleConsumer(Slot slot) const;
  int NumUses(Slot slot) const { return values_[slot].uses; }
  // Null unless it is a constant whose elements can be read, unlike those on the GPU.
  const Tensor* Constant(Slot slot) const;
  // For a float32 value. NaN unless it is such a constant, and a scalar.
  float ScalarAt(Slot slot) const;
  // For integers. Empty unless they are such a constant.
  Dims IntsAt(Slot slot) const;
  // Whether it is a constant, or comes from the set-up.
  bool IsSteady(Slot slot) const;
  // Whether the first step can be put off until the second, and run with it. It cannot wait past a
  // write in place, which would then have to copy what the step still holds.
  bool CanJoin(const Step& first, const Step& second) const;
  size_t PositionOf(const Step& step) const { return &step - plan_.steps.data(); }

 private:
  struct Uses {
    int producer = -1;
    int consumer = -1;
    int uses = 0;
  };

  Plan& plan_;
  std::vector<Uses> values_;
  // By step: how many writes in place may have come before it.
  std::vector<int> writes_before_;
};

}  // namespace tensorloom
