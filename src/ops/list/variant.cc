#include "ops/list/variant.h"

#include "compute/broadcast.h"
#include "ops/list/elements_gpu.h"
#include "ops/math/elementwise.h"
#include "ops/state/variable_access.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

constexpr int kMaxNesting = 100;

// Null if the element points to nothing.
Variant* VariantAt(const Tensor& tensor, size_t index) {
  Object* object = tensor.data<Object*>()[index];
  auto* variant = dynamic_cast<Variant*>(object);
  TL_REQUIRE(variant == object, "A variant must hold a tensor list or an optional here");
  return variant;
}

// Returns false, having done nothing, unless `sum` alone holds its one object.
bool AddInPlace(const Tensor& sum, const Tensor& term) {
  if (sum.size() != 1 || !OwnsItsObject(sum)) return false;
  if (const Variant* other = VariantAt(term, 0)) VariantAt(sum, 0)->Add(*other);
  return true;
}

void AddVariantsInto(Tensor& sum, const Tensor& term) {
  if (AddInPlace(sum, term)) return;
  Tensor result(DType::kVariant, sum.shape());
  for (size_t i = 0; i < sum.size(); ++i) {
    Ref<Variant> total(VariantAt(sum, i));
    const Ref<Variant> other(VariantAt(term, i));
    if (total && other) {
      total = total->Copy();
      total->Add(*other);
    }
    result.SetObject(i, total ? total : other);
  }
  result.Seal();
  sum = std::move(result);
}

}  // namespace

void Variant::CheckNesting(const Tensor& stored) {
  if (stored.dtype() != DType::kVariant) return;
  for (const Object* object : stored.values<Object*>()) {
    const auto* inner = dynamic_cast<const Variant*>(object);
    if (inner == nullptr) continue;
    TL_REQUIRE(inner->nesting_ < kMaxNesting, "Variants are nested more than ", kMaxNesting,
               " deep");
    nesting_ = std::max(nesting_, inner->nesting_ + 1);
  }
}

bool OwnsItsObject(const Tensor& handle) {
  const Object* object = *handle.data<Object*>();
  return handle.is_exclusive() && object != nullptr && object->has_one_owner();
}

Tensor ZerosLikeTensor(const Tensor& tensor) {
  Tensor zeros = Tensor::Zeros(tensor.dtype(), tensor.shape());
  for (size_t i = 0; tensor.dtype() == DType::kVariant && i < tensor.size(); ++i) {
    if (const Variant* variant = VariantAt(tensor, i)) {
      const Ref<Variant> copy = variant->Copy();
      copy->SetToZeros();
      zeros.SetObject(i, copy);
    }
  }
  zeros.Seal();
  return zeros;
}

void AddInto(Tensor& sum, const Tensor& term) {
  const DType dtype = sum.dtype();
  TL_REQUIRE(dtype == term.dtype() && sum.shape() == term.shape(), "Cannot add ", dtype,
             sum.shape(), " and ", term.dtype(), term.shape());
  if (dtype == DType::kVariant) return AddVariantsInto(sum, term);
  TL_REQUIRE(IsFixedWidth(dtype), "Cannot add tensors of dtype ", dtype);
  if (IsOnlyOnGpu(sum) || IsOnlyOnGpu(term)) {
    sum = AddOnGpu(sum, term);
    return;
  }
  const DType wide = RowTypeFor(dtype);
  const RowFunction add = GetRow(dtype == DType::kBool ? "LogicalOr" : "AddV2", wide);
  const bool is_writable = sum.is_exclusive();
  const Tensor left = Cast(sum, wide);
  const Tensor right = Cast(term, wide);
  Tensor result = is_writable ? left : Tensor(wide, sum.shape());
  BroadcastRows(add, {&left, &right}, result);
  sum = Cast(result, dtype);
}

Tensor SumVariants(std::span<const Tensor> terms) {
  size_t added = 1;
  while (added < terms.size() && AddInPlace(terms[0], terms[added])) ++added;
  Tensor sum = terms[0];
  for (const Tensor& term : terms.subspan(added)) AddVariantsInto(sum, term);
  return sum;
}

}  // namespace tensorloom
