#include "runtime/fused/lowered_program.h"

#include "base/inline_array.h"

namespace tensorloom {
namespace {

Shape InferShape(const fusion::Stage& stage, const std::vector<Shape>& shapes) {
  if (stage.kind == fusion::Kind::kReduction) {
    const Shape& input = shapes[stage.operands[0]];
    return input.WithDim(NormalizeAxis(stage.reduction.axis, input.rank()), 1);
  }
  Shape shape;
  for (const uint32_t operand : stage.operands) shape = BroadcastShapes(shape, shapes[operand]);
  return shape;
}

// The same on every device.
class ViewLoop final : public Loop {
 public:
  ViewLoop(uint32_t operand, const Shape& shape) : operand_(operand), shape_(shape) {}
  Tensor Run(const Values& values) override { return values[operand_].Reshaped(shape_); }

 private:
  uint32_t operand_;
  const Shape& shape_;
};

}  // namespace

std::unique_ptr<LoweredProgram> LoweredProgram::Make(const fusion::Program& program,
                                                     DTypes input_types, std::vector<Shape> shapes,
                                                     Lowering lowering) {
  const auto num_inputs = static_cast<uint32_t>(input_types.size());
  auto lowered = std::make_unique<LoweredProgram>(
      ShapedProgram{program, num_inputs, std::move(input_types), std::move(shapes), {}});
  ShapedProgram& shaped = lowered->shaped_;
  shaped.last_users.resize(shaped.shapes.size());
  shaped.last_users.back() = program.num_stages();
  for (int i = 0; i < program.num_stages(); ++i) {
    const fusion::Stage& stage = program.stages[i];
    shaped.dtypes.push_back(stage.dtype);
    Shape& shape = shaped.shapes[shaped.ValueOf(i)];
    if (!shape.has_rank()) shape = InferShape(stage, shaped.shapes);
    for (const uint32_t operand : stage.operands) shaped.last_users[operand] = i;
  }
  for (int i = 0; i < program.num_stages(); i += lowered->loops_.back()->num_stages) {
    const fusion::Stage& stage = program.stages[i];
    lowered->loops_.push_back(
        stage.kind == fusion::Kind::kView
            ? std::make_unique<ViewLoop>(stage.operands[0], shaped.shapes[num_inputs + i])
            : lowering(shaped, i));
    if (!lowered->loops_.back()) return nullptr;
  }
  return lowered;
}

Tensor LoweredProgram::Run(std::span<Tensor> inputs) const {
  if (loops_.size() == 1) return loops_[0]->Run({inputs, {}});
  InlineArray<Tensor, 6> results(shaped_.program.num_stages());
  const Values values(inputs, results.span());
  int last = -1;
  for (const std::unique_ptr<Loop>& loop : loops_) {
    last += loop->num_stages;
    results.span()[last] = loop->Run(values);
    for (uint32_t value = 0; value < shaped_.ValueOf(last); ++value) {
      if (shaped_.IsDoneBy(value, last)) values[value].Reset();
    }
  }
  return std::move(results.span().back());
}

}  // namespace tensorloom
