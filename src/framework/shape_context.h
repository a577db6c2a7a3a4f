// What a shape function sees: the inputs as far as they are known. Outputs start out unknown.
#pragma once

#include <optional>

#include "framework/bound_op.h"

namespace tensorloom {

// What a resource or variant holds: a variable's value, or a list's elements.
struct HandleInfo {
  DType dtype = DType::kInvalid;
  Shape shape = Shape::Unknown();
};

// What an eager handle holds. This is known for variables only.
HandleInfo HandleInfoOf(const Tensor& handle);

// In a partly known integer tensor, an element that is not known.
inline constexpr int64_t kUnknownValue = INT32_MIN + 1;

// What is known of a graph's tensor before it runs.
struct TensorInfo {
  DType dtype = DType::kInvalid;
  Shape shape = Shape::Unknown();
  HandleInfo handle;
  // The constant value, if there is one.
  Tensor value;
  // `value` is int32 or int64 and holds kUnknownValue somewhere.
  bool is_partial = false;
};

class ShapeContext : public OpContext {
 public:
  // While a node is built.
  ShapeContext(const BoundOp& bound, std::span<const TensorInfo* const> inputs,
               std::span<TensorInfo> outputs)
      : OpContext(bound), infos_(inputs.data()), output_infos_(outputs.data()) {}
  // Before the kernel runs.
  ShapeContext(const BoundOp& bound, std::span<const Tensor> inputs, std::span<Shape> outputs)
      : OpContext(bound), tensors_(inputs.data()), output_shapes_(outputs.data()) {}

  DType input_type(int index) const { return bound_.input_types()[index]; }
  DType output_type(int index) const { return bound_.output_types()[index]; }

  const Shape& input(int index) const {
    return output_shapes_ != nullptr ? tensors_[index].shape() : infos_[index]->shape;
  }
  // The input's shape with that rank. Throws, naming the input, if it has another.
  Shape InputWithRank(int index, int rank) const;
  void RequireScalar(int index) const;

  // An input's value, if it is known. Before a kernel runs, it always is.
  const Tensor* value(int index) const;
  // The one integer in an input.
  std::optional<int64_t> IntValue(int index) const;
  // All integers in an input, flattened.
  std::optional<Dims> IntValues(int index) const;
  // The same with kUnknownValue for single elements; absent only if their number is unknown.
  std::optional<Dims> PartialIntValues(int index) const;
  // The shape that an input vector spells out. Throws on a negative size.
  Shape ShapeValue(int index) const;
  // What a resource or variant input holds. Before a kernel runs, this is known for variables only.
  HandleInfo input_handle(int index) const;

  void SetOutput(int index, Shape shape);
  // These two matter only while a node is built. A value may hold kUnknownValue if it `is_partial`.
  void SetOutputHandle(int index, HandleInfo handle);
  void SetOutputValue(int index, const Tensor& value, bool is_partial = false);

 private:
  const TensorInfo* const* infos_ = nullptr;
  TensorInfo* output_infos_ = nullptr;
  const Tensor* tensors_ = nullptr;
  Shape* output_shapes_ = nullptr;
};

// Shape functions that many ops share.

// Output 0 is like input 0.
void UnchangedShape(ShapeContext& c);
// Each output is like the input of the same number.
void UnchangedShapes(ShapeContext& c);
// Output 0 is inputs 0 and 1, broadcast.
void BroadcastShape(ShapeContext& c);
// All inputs have one shape, and so does output 0.
void MatchingShape(ShapeContext& c);
// Every output is a scalar.
void ScalarShape(ShapeContext& c);
// Nothing is known of the outputs.
void UnknownShape(ShapeContext& c);

}  // namespace tensorloom
