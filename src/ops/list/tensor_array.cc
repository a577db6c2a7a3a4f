#include "ops/list/tensor_array.h"

#include "base/checked_math.h"
#include "ops/list/elements.h"
#include "ops/list/variant.h"

namespace tensorloom {

TensorArray::TensorArray(Options options, int64_t size)
    : options_(std::move(options)), slots_(CheckedLength(size)) {}

TensorArray::Slot& TensorArray::SlotAt(int64_t index) {
  TL_REQUIRE(InRange(index, size()), "Index ", index, " is not in a tensor array of size ", size());
  return slots_[static_cast<size_t>(index)];
}

void TensorArray::RefineElementShape(const Shape& shape) {
  options_.element_shape = MergeShapes(element_shape(), shape, "The tensor array's elements");
}

void TensorArray::GrowTo(int64_t size) {
  if (options_.can_grow && size > this->size()) slots_.resize(CheckedLength(size));
}

void TensorArray::Write(int64_t index, Tensor value) {
  GrowTo(index + 1);
  Slot& slot = SlotAt(index);
  TL_REQUIRE(value.dtype() == dtype() && value.shape().IsCompatibleWith(element_shape()),
             "Cannot write ", value.dtype(), value.shape(), " to a tensor array of ", dtype(),
             element_shape());
  TL_REQUIRE(!slot.was_read, "Cannot write to index ", index, ": it has already been read");
  TL_REQUIRE(!slot.was_written || options_.accumulates, "Cannot write to index ", index,
             ": it has already been written to");
  if (options_.has_identical_shapes) options_.element_shape = value.shape();
  if (slot.was_written) return AddInto(slot.value, value);
  slot.shape = value.shape();
  slot.value = std::move(value);
  slot.was_written = true;
}

Tensor TensorArray::Read(int64_t index) {
  Slot& slot = SlotAt(index);
  TL_REQUIRE(!slot.was_read || !options_.clears_after_read, "Cannot read index ", index,
             " twice: it was cleared after the first read. Set clear_after_read to false");
  if (!slot.value) {
    if (!slot.shape.is_known()) slot.shape = element_shape();
    TL_REQUIRE(slot.shape.is_known(), "Index ", index,
               " was never written, and element_shape is not fully defined: ", element_shape());
    slot.value = Tensor::Zeros(dtype(), slot.shape);
  }
  slot.was_read = true;
  return options_.clears_after_read ? std::exchange(slot.value, {}) : slot.value;
}

void TensorArray::Close() {
  slots_.clear();
  is_closed_ = true;
}

Ref<TensorArray> TensorArray::GradientFor(const std::string& source,
                                          const Shape& shape_to_prepend) {
  Ref<Object>& stored = gradients_[source];
  if (!stored) {
    const auto gradient =
        MakeRef<TensorArray>(Options{.dtype = dtype(),
                                     .element_shape = shape_to_prepend.Concat(element_shape()),
                                     .accumulates = true},
                             size());
    for (size_t i = 0; i < slots_.size(); ++i) {
      gradient->slots_[i].shape = shape_to_prepend.Concat(slots_[i].shape);
    }
    // The gradient would have no place for later elements.
    options_.can_grow = false;
    stored = gradient;
  }
  return Ref(static_cast<TensorArray*>(stored.get()));
}

}  // namespace tensorloom
