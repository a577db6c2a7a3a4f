// Reads a whole asset.
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/io/asset.h"

namespace tensorloom {
namespace {

void ReadFileKernel(KernelContext& c) {
  const auto path = c.input(0).scalar<std::string_view>("filename");
  c.SetOutput(0, Tensor::Scalar(ReadAsset(c.environment(), path)));
}

}  // namespace

void RegisterAssetOps(OpRegistry& registry) {
  registry.Add("ReadFile").SetShape(ScalarShape).SetKernel(ReadFileKernel).SetNotDifferentiable();
}

}  // namespace tensorloom
