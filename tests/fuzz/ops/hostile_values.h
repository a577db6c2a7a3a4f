// Random dtypes, shapes, tensors and attributes: mostly ordinary, so that a call gets past its
// first check, and now and then extreme.
#pragma once

#include <random>

#include "framework/op_signature.h"

namespace tensorloom::fuzz {

class HostileValues {
 public:
  explicit HostileValues(unsigned seed) : bits_(seed) {}

  size_t Below(size_t limit) { return bits_() % limit; }
  bool OneIn(size_t odds) { return Below(odds) == 0; }
  template <class List>
  auto Pick(const List& list) {
    return std::data(list)[Below(std::size(list))];
  }

  int64_t Integer();
  int64_t Dimension();
  Shape SmallShape();
  DType Type(const AttrSignature* attr = nullptr);
  AttrValue Attr(const AttrSignature& attr);
  AttrValue Changed(const AttrSignature& attr, const AttrValue& value);

  TensorAttr Literal(DType dtype, const Shape& shape);
  // With one element, or all, replaced.
  TensorAttr Changed(const TensorAttr& literal);
  // The elements repeat, or are cut short.
  TensorAttr Resized(const TensorAttr& literal, const Shape& shape);
  TensorAttr Retyped(const TensorAttr& literal, DType dtype);

 private:
  int64_t ExtremeInteger();
  double Real();
  std::string Text();
  void AddItem(const AttrSignature& attr, AttrValue::Items& items);
  void SetElement(Tensor& elements, size_t index);

  std::mt19937 bits_;
};

}  // namespace tensorloom::fuzz
