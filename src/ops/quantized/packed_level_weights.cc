#include "ops/quantized/packed_level_weights.h"

#include "tensor/weight_store.h"

namespace tensorloom {
namespace {

// With no groups, `matrix` is a depthwise filter with so many rows and columns of `stride`
// channels.
size_t Pack(const MatrixView<uint8_t>& matrix, const Levels& levels, size_t groups,
            PackedLevelWeights& packed) {
  if (groups == 0) {
    packed.depthwise.emplace(matrix.data, matrix.rows, matrix.columns, matrix.stride, levels);
    return packed.depthwise->size_in_bytes();
  }
  const size_t columns = matrix.columns / groups;
  packed.groups.reserve(groups);
  for (size_t group = 0; group < groups; ++group) {
    packed.groups.emplace_back(matrix.Block(0, group * columns, matrix.rows, columns), levels);
  }
  return groups * packed.groups[0].size_in_bytes();
}

Ref<PackedLevelWeights> FindOrPack(const Tensor& weights, const MatrixView<uint8_t>& matrix,
                                   const Levels& levels, size_t groups) {
  const Tensor elements = weights.Reshaped({static_cast<int64_t>(weights.size())});
  const size_t layout[] = {static_cast<size_t>(matrix.data - weights.data<uint8_t>()),
                           matrix.rows,
                           matrix.columns,
                           matrix.stride,
                           groups,
                           matrix.transposed ? 1U : 0U,
                           static_cast<size_t>(levels.zero_point)};
  const std::string_view transform(reinterpret_cast<const char*>(layout), sizeof layout);
  Ref<PreparedWeight> entry = PreparedWeight::Find(transform, {&elements, 1});
  if (!entry) entry = PreparedWeight::LeftWith(transform, elements);
  if (entry->form()) return Ref(static_cast<PackedLevelWeights*>(entry->form().get()));
  auto packed = MakeRef<PackedLevelWeights>();
  entry->Keep(packed, Pack(matrix, levels, groups, *packed));
  return packed;
}

}  // namespace

Ref<PackedLevelWeights> PackLevelWeights(const Tensor& weights, const MatrixView<uint8_t>& matrix,
                                         const Levels& levels, size_t groups) {
  return FindOrPack(weights, matrix, levels, groups);
}

Ref<PackedLevelWeights> PackDepthwiseWeights(const Tensor& weights, const Levels& levels) {
  const auto size = [&](int axis) { return static_cast<size_t>(weights.dim(axis)); };
  return FindOrPack(weights, {weights.data<uint8_t>(), size(1), size(2), size(3)}, levels, 0);
}

}  // namespace tensorloom
