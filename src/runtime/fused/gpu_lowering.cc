// Each stage as commands for the GPU. An expression is one generated shader.
#include "gpu/arithmetic.h"
#include "gpu/expression.h"
#include "runtime/fused/lowered_program.h"

namespace tensorloom {
namespace {

class StageDispatch final : public Loop {
 public:
  StageDispatch(const fusion::Stage& stage, const Shape& shape) : stage_(stage), shape_(shape) {}

  Tensor Run(const Values& values) override {
    std::vector<Tensor> operands;
    for (const uint32_t number : stage_.operands()) operands.push_back(values[number]);
    if (stage_.has_expression()) return gpu::Evaluate(stage_.expression(), operands, shape_);
    if (stage_.has_reduction()) return Reduce(operands[0]);
    Tensor result = Tensor::OnDevice(DType::kFloat32, shape_);
    gpu::MatMul(operands[0], stage_.product().transposes_left(), operands[1],
                stage_.product().transposes_right(), result);
    return result;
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
  const fusion::Stage& first = shaped.stage(stage);
  const bool is_float = shaped.dtypes[shaped.ValueOf(stage)] == DType::kFloat32;
  const bool is_matmul = first.has_product() && first.product().depth_rank() == 0;
  if (!first.has_expression() && !(is_float && (is_matmul || first.has_reduction())))
    return nullptr;
  return std::make_unique<StageDispatch>(first, shaped.shapes[shaped.ValueOf(stage)]);
}

}  // namespace tensorloom
