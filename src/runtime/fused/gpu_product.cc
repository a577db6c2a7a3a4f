#include "gpu/product.h"
#include "runtime/fused/gpu_loops.h"

namespace tensorloom {
namespace {

class ProductDispatch final : public Loop {
 public:
  ProductDispatch(const fusion::Stage& stage, const Shape& shape) : stage_(stage), shape_(shape) {}

  Tensor Run(const Values& values) override {
    Tensor result = Tensor::OnDevice(DType::kFloat32, shape_);
    gpu::MatMul(values[stage_.operands(0)], stage_.product().transposes_left(),
                values[stage_.operands(1)], stage_.product().transposes_right(), result);
    return result;
  }

 private:
  const fusion::Stage& stage_;
  const Shape& shape_;
};

}  // namespace

std::unique_ptr<Loop> TryProductDispatch(const ShapedProgram& shaped, int stage) {
  const fusion::Stage& first = shaped.stage(stage);
  const uint32_t value = shaped.ValueOf(stage);
  const bool is_matmul = first.has_product() && first.product().depth_rank() == 0;
  if (!is_matmul || shaped.dtypes[value] != DType::kFloat32) return nullptr;
  return std::make_unique<ProductDispatch>(first, shaped.shapes[value]);
}

}  // namespace tensorloom
