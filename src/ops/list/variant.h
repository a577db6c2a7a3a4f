// What a variant tensor's elements point to, and the arithmetic that gradients need of them.
#pragma once

#include "tensor/tensor.h"

namespace tensorloom {

// A value made of tensors: a list or an optional.
class Variant : public Object {
 public:
  virtual Ref<Variant> Copy() const = 0;
  // These two change the object, so it must have one owner.
  virtual void SetToZeros() = 0;
  virtual void Add(const Variant& other) = 0;

 protected:
  // To be called on each tensor that is stored. It bounds the recursion of freeing and adding.
  void CheckNesting(const Tensor& stored);

  int nesting_ = 0;
};

// Whether nothing but this one-element tensor leads to its object.
bool OwnsItsObject(const Tensor& handle);

// These take any dtype, and look inside variants.
Tensor ZerosLikeTensor(const Tensor& tensor);
// In place if nothing else holds `sum`. A variant that points to nothing counts as zero.
void AddInto(Tensor& sum, const Tensor& term);
// Adds up a kernel's variant inputs, into one of them if nothing else holds it.
Tensor SumVariants(std::span<const Tensor> terms);

}  // namespace tensorloom
