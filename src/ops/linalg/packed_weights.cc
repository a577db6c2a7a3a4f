// The packed weights in a buffer's derived-data slot.
#include "ops/linalg/packed_weights.h"

#include <memory>

namespace tensorloom {
namespace {

// The matrix that was last multiplied by in a buffer, and from its second use on, its packed form.
struct PackedWeights final : DerivedData {
  PackedWeights(const MatrixView<float>& matrix, size_t groups) : matrix(matrix), groups(groups) {}

  MatrixView<float> matrix;
  size_t groups;
  PackedGroups packed;
};

}  // namespace

const PackedGroups* PackedIfReused(const Tensor& tensor, const MatrixView<float>& matrix,
                                   size_t groups) {
  auto* weights = dynamic_cast<PackedWeights*>(tensor.buffer().derived());
  if (weights == nullptr || weights->matrix != matrix || weights->groups != groups) {
    tensor.buffer().set_derived(std::make_unique<PackedWeights>(matrix, groups));
    return nullptr;
  }
  if (weights->packed.empty()) weights->packed = PackColumnGroups(matrix, groups);
  return &weights->packed;
}

}  // namespace tensorloom
