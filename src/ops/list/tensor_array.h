// The resource behind the TensorArray ops: tensors that are each written once. Only its handles
// hold it, so it is freed when the run ends.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tensor/tensor.h"

namespace tensorloom {

class TensorArray : public Object {
 public:
  struct Options {
    DType dtype = DType::kInvalid;
    Shape element_shape = Shape::Unknown();
    bool can_grow = false;
    bool clears_after_read = true;
    // The first write settles the shape of all elements.
    bool has_identical_shapes = false;
    // Further writes to an element are added to it.
    bool accumulates = false;
  };

  TensorArray(Options options, int64_t size);

  DType dtype() const { return options_.dtype; }
  const Shape& element_shape() const { return options_.element_shape; }
  int64_t size() const { return static_cast<int64_t>(slots_.size()); }
  bool is_closed() const { return is_closed_; }

  void RefineElementShape(const Shape& shape);
  // Does nothing if the array is that long already, or cannot grow.
  void GrowTo(int64_t size);
  void Write(int64_t index, Tensor value);
  // Zeros if the element was never written.
  Tensor Read(int64_t index);
  void Close();

  // The array that collects the gradients of this one's elements, for one backward pass.
  Ref<TensorArray> GradientFor(const std::string& source, const Shape& shape_to_prepend);

 private:
  struct Slot {
    Tensor value;
    // Outlives the value, for the gradient's zeros.
    Shape shape = Shape::Unknown();
    bool was_written = false;
    bool was_read = false;
  };

  Slot& SlotAt(int64_t index);

  Options options_;
  std::vector<Slot> slots_;
  bool is_closed_ = false;
  std::map<std::string, Ref<Object>, std::less<>> gradients_;
};

}  // namespace tensorloom
