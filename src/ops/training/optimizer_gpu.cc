#include "ops/training/optimizer_gpu.h"

#include "gpu/indexing.h"
#include "ops/state/variable_access.h"

namespace tensorloom {

void OptimizeOnGpu(KernelContext& c, std::string_view rule) {
  const bool flag =
      c.attrs().GetBoolOr("use_nesterov", false) || c.attrs().GetBoolOr("update_slots", false);
  gpu::Update update{rule, {}, {}, {flag ? 1.0F : 0.0F}};
  Tensor indices;
  for (int i = 0; i < c.num_inputs(); ++i) {
    const std::string_view name = c.input_name(i);
    if (c.input(i).dtype() == DType::kResource) {
      update.targets.push_back(&VariableInput(c, i).Mutate(DType::kFloat32));
    } else if (name == "indices") {
      indices = c.input(i);
    } else if (name == "grad" || name == "delta") {
      update.values = c.input(i);
    } else {
      update.settings.push_back(c.input(i).scalar<float>(name));
    }
  }
  if (!indices) return gpu::ApplyDense(update);
  gpu::ApplySparse(update, gpu::Indices::Along(indices, update.targets[0]->dim(0)));
}

}  // namespace tensorloom
