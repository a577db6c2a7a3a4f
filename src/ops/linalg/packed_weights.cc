#include "ops/linalg/packed_weights.h"

#include "compute/winograd.h"
#include "tensor/weight_store.h"

namespace tensorloom {

Ref<PackedWeights> PackedIfReused(const Tensor& tensor, const MatrixView<float>& matrix,
                                  size_t groups) {
  // The matrix says all that matters of the tensor's shape.
  const Tensor elements = tensor.Reshaped({static_cast<int64_t>(tensor.size())});
  const size_t layout[] = {static_cast<size_t>(matrix.data - tensor.data<float>()),
                           matrix.rows,
                           matrix.columns,
                           matrix.stride,
                           groups,
                           matrix.transposed ? 1U : 0U};
  const std::string_view transform(reinterpret_cast<const char*>(layout), sizeof layout);
  const Ref<PreparedWeight> entry = PreparedWeight::Find(transform, {&elements, 1});
  if (!entry) {
    PreparedWeight::LeftWith(transform, elements);
    return {};
  }
  if (entry->form()) return Ref(static_cast<PackedWeights*>(entry->form().get()));

  const uint64_t bytes = groups * PackedMatrix::SizeInBytes(matrix.rows, matrix.columns / groups);
  if (!PreparedWeight::HasRoomFor(bytes)) return {};
  auto packed = MakeRef<PackedWeights>();
  try {
    packed->groups = PackColumnGroups(matrix, groups);
  } catch (const Error&) {
    // No gap in the heap is large enough.
    return {};
  }
  entry->Keep(packed, static_cast<size_t>(bytes));
  return packed;
}

Tensor TransformedFilter(const Tensor& filter, const WinogradForm& form) {
  struct Transformed final : Object {
    Tensor panels;
  };
  static_assert(std::has_unique_object_representations_v<WinogradForm>);
  const std::string_view transform(reinterpret_cast<const char*>(&form), sizeof form);
  Ref<PreparedWeight> entry = PreparedWeight::Find(transform, {&filter, 1});
  if (!entry) entry = PreparedWeight::LeftWith(transform, filter);
  if (entry->form()) return static_cast<Transformed*>(entry->form().get())->panels;

  const auto made = MakeRef<Transformed>();
  made->panels = TransformFilter(form, filter.data<float>());
  const size_t bytes = made->panels ? made->panels.size() * sizeof(float) : 0;
  if (PreparedWeight::HasRoomFor(0)) entry->Keep(made, bytes);
  return made->panels;
}

}  // namespace tensorloom
