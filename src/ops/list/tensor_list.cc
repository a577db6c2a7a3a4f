#include "ops/list/tensor_list.h"

#include "base/checked_math.h"
#include "ops/list/elements.h"

namespace tensorloom {

const Tensor& TensorList::At(int64_t index) const {
  TL_REQUIRE(InRange(index, size()), "Trying to access element ", index, " in a list with ", size(),
             " elements");
  return elements_[static_cast<size_t>(index)];
}

Tensor TensorList::Read(int64_t index, const Shape& wanted) const {
  if (const Tensor& element = At(index)) return element;
  Shape shape = MergeShapes(element_shape_, wanted, "The list's elements and element_shape");
  if (!shape.is_known()) {
    for (const Tensor& other : elements_) {
      if (other) shape = MergeShapes(shape, other.shape(), "The elements");
    }
  }
  TL_REQUIRE(shape.is_known(), "Element ", index,
             " was never set, and element_shape is not fully defined: ", shape);
  Tensor zeros = Tensor::Zeros(dtype_, std::move(shape));
  zeros.Seal();
  return zeros;
}

void TensorList::Set(int64_t index, Tensor element) {
  At(index);
  TL_REQUIRE(element_shape_.IsCompatibleWith(element.shape()), "Cannot put a tensor of shape ",
             element.shape(), " in a list whose element_shape is ", element_shape_);
  CheckNesting(element);
  elements_[static_cast<size_t>(index)] = std::move(element);
}

void TensorList::PushBack(Tensor element) {
  TL_REQUIRE(max_size_ < 0 || size() < max_size_, "Cannot push onto a full list: it has ", size(),
             " elements, and max_num_elements is ", max_size_);
  Resize(size() + 1);
  Set(size() - 1, std::move(element));
}

void TensorList::Resize(int64_t size) { elements_.resize(CheckedLength(size)); }

Ref<Variant> TensorList::Copy() const {
  const auto copy = MakeRef<TensorList>(dtype_, element_shape_, max_size_);
  copy->elements_ = elements_;
  copy->nesting_ = nesting_;
  return copy;
}

void TensorList::SetToZeros() {
  // Elements of one shape share their zeros.
  Tensor zeros;
  for (Tensor& element : elements_) {
    if (!element) continue;
    if (!zeros || zeros.shape() != element.shape() || dtype_ == DType::kVariant) {
      zeros = ZerosLikeTensor(element);
    }
    element = zeros;
  }
}

void TensorList::Add(const Variant& other) {
  const auto* list = dynamic_cast<const TensorList*>(&other);
  TL_REQUIRE(list != nullptr, "A tensor list can only be added to another");
  TL_REQUIRE(dtype_ == list->dtype_ && size() == list->size(), "Cannot add a list of ", size(), " ",
             dtype_, " tensors and one of ", list->size(), " ", list->dtype_, " tensors");
  element_shape_ = MergeShapes(element_shape_, list->element_shape_, "The lists' elements");
  nesting_ = std::max(nesting_, list->nesting_);
  for (size_t i = 0; i < elements_.size(); ++i) {
    const Tensor& term = list->elements_[i];
    if (term && elements_[i]) {
      AddInto(elements_[i], term);
    } else if (term) {
      elements_[i] = term;
    }
  }
}

}  // namespace tensorloom
