#include "autodiff/emit.h"

#include "tensor/cast.h"

namespace tensorloom {
namespace {

DType NarrowestIndexType(const Dims& values) {
  const bool fits = std::all_of(values.begin(), values.end(),
                                [](int64_t value) { return value == static_cast<int32_t>(value); });
  return fits ? DType::kInt32 : DType::kInt64;
}

bool HaveSameKnownShape(const Value& a, const Value& b) {
  return a.shape().is_known() && a.shape() == b.shape();
}

// The axes to sum over, unless they depend on sizes that are not known yet.
std::optional<Dims> StaticBroadcastAxes(const Shape& result, const Shape& operand) {
  if (!result.has_rank() || !operand.is_known() || result.rank() < operand.rank()) return {};
  Dims axes;
  const int added = result.rank() - operand.rank();
  for (int axis = 0; axis < result.rank(); ++axis) {
    if (axis < added || operand.dim(axis - added) == 1) axes.push_back(axis);
  }
  return axes;
}

}  // namespace

Value IntScalar(int64_t value) {
  const Dims values = {value};
  return Tensor::FromInts(NarrowestIndexType(values), {}, values);
}

Value IntVector(const Dims& values) {
  return Tensor::IntVector(NarrowestIndexType(values), values);
}

Value ScalarLike(const Value& like, double value) {
  return Cast(Tensor::Scalar(value), like.dtype());
}

Value operator+(const Value& a, const Value& b) { return Emit("AddV2", {a, b}); }
Value operator-(const Value& a, const Value& b) { return Emit("Sub", {a, b}); }
Value operator*(const Value& a, const Value& b) { return Emit("Mul", {a, b}); }
Value operator/(const Value& a, const Value& b) {
  return Emit(IsInteger(a.dtype()) ? "FloorDiv" : "RealDiv", {a, b});
}
Value operator-(const Value& a) { return Emit("Neg", {a}); }
Value operator+(const Value& a, double b) { return a + ScalarLike(a, b); }
Value operator-(const Value& a, double b) { return a - ScalarLike(a, b); }
Value operator*(const Value& a, double b) { return a * ScalarLike(a, b); }
Value operator-(double a, const Value& b) { return ScalarLike(b, a) - b; }
Value operator/(double a, const Value& b) { return ScalarLike(b, a) / b; }

Value ShapeOf(const Value& value) {
  return value.shape().is_known() ? IntVector(value.shape().dims()) : Emit("Shape", {value});
}

Value RankOf(const Value& value) {
  return value.shape().has_rank() ? IntScalar(value.rank()) : Emit("Rank", {value});
}

Value SizeOf(const Value& value) {
  return value.shape().is_known() ? IntScalar(value.shape().num_elements()) : Emit("Size", {value});
}

Value CastTo(const Value& value, DType dtype) {
  return value.dtype() == dtype ? value : Emit("Cast", {value}, {{"DstT", dtype}});
}

Value Conjugate(const Value& value) {
  return IsComplex(value.dtype()) ? Emit("Conj", {value}) : value;
}

Value ReshapeLike(const Value& value, const Value& like) {
  return HaveSameKnownShape(value, like) ? value : Reshape(value, ShapeOf(like));
}

Value Reshape(const Value& value, const Value& shape) { return Emit("Reshape", {value, shape}); }

Value ReduceSum(const Value& value, const Value& axes, bool keep_dims) {
  return Emit("Sum", {value, axes}, {{"keep_dims", keep_dims}});
}

Value ZerosLike(const Value& value) {
  if (value.dtype() != DType::kResource) return Emit("ZerosLike", {value});
  const DType dtype = HandleInfoOf(value).dtype;
  TL_REQUIRE(dtype != DType::kInvalid, "The dtype of a resource must be known to make its zeros");
  return Emit("Fill", {VariableShapeOf(value), Tensor::Zeros(dtype, {})});
}

Value ConcatVectors(std::initializer_list<Value> parts) {
  Values inputs = parts;
  inputs.push_back(IntScalar(0));
  return Emit("ConcatV2", inputs);
}

Value Unbroadcast(const Value& gradient, const Value& operand) {
  if (HaveSameKnownShape(gradient, operand)) return gradient;
  if (const std::optional<Dims> axes = StaticBroadcastAxes(gradient.shape(), operand.shape())) {
    return ReshapeLike(ReduceSum(gradient, IntVector(*axes)), operand);
  }
  const Value shape = ShapeOf(operand);
  const Value axes = Emit("BroadcastGradientArgs", {shape, ShapeOf(gradient)});
  return Reshape(ReduceSum(gradient, axes), shape);
}

HandleInfo HandleInfoOf(const Value& handle) {
  return handle.is_symbolic() ? handle.output().info().handle : HandleInfoOf(handle.tensor());
}

Value VariableShapeOf(const Value& handle) {
  const Shape shape = HandleInfoOf(handle).shape;
  return shape.is_known() ? IntVector(shape.dims()) : Emit("VariableShape", {handle});
}

}  // namespace tensorloom
