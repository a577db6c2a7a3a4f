// Each stage as commands for the GPU. An expression is one generated shader.
#include "gpu/arithmetic.h"
#include "gpu/expression.h"
#include "runtime/fused/gpu_loops.h"

namespace tensorloom {
namespace {

class StageDispatch final : public Loop {
 public:
  StageDispatch(const fusion::Stage& stage, const Shape& shape) : stage_(stage), shape_(shape) {}

  Tensor Run(const Values& values) override {
    std::vector<Tensor> operands;
    for (const uint32_t number : stage_.operands()) operands.push_back(values[number]);
    if (stage_.has_expression()) return gpu::Evaluate(stage_.expression(), operands, shape_);
    return Reduce(operands[0]);
  }

 private:
  Tensor Reduce(const Tensor& input) const {
    const fusion::Reduction::Kind kind = stage_.reduction().kind();
    const int axis = NormalizeAxis(stage_.reduction().axis(), input.rank());
    Tensor result = gpu::Reduce(kind == fusion::Reduction::MAX ? "Max" : "Sum", input,
                                AxisSet().set(axis), shape_);
    if (kind != fusion::Reduction::MEAN) return result;
    return gpu::Map("RealDiv", {result, Tensor::Scalar(static_cast<float>(input.dim(axis)))});
  }

  const fusion::Stage& stage_;
  const Shape& shape_;
};

}  // namespace

std::unique_ptr<Loop> LowerForGpu(const ShapedProgram& shaped, int stage) {
  if (std::unique_ptr<Loop> loop = TryProductDispatch(shaped, stage)) return loop;
  const fusion::Stage& first = shaped.stage(stage);
  const bool is_float = shaped.dtypes[shaped.ValueOf(stage)] == DType::kFloat32;
  if (!first.has_expression() && !(is_float && first.has_reduction())) return nullptr;
  return std::make_unique<StageDispatch>(first, shaped.shapes[shaped.ValueOf(stage)]);
}

}  // namespace tensorloom
