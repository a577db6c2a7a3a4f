// Shorthand for the ops that gradients apply most. What is known while a graph is built becomes a
// constant, so an eager gradient never runs an op just to learn a shape.
#pragma once

#include "autodiff/value.h"

namespace tensorloom {

// An int32 scalar or vector; int64 if the values need it.
Value IntScalar(int64_t value);
Value IntVector(const Dims& values);
// A scalar of `like`'s dtype.
Value ScalarLike(const Value& like, double value);

Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
// Rounds down for integers.
Value operator/(const Value& a, const Value& b);
Value operator-(const Value& a);
Value operator+(const Value& a, double b);
Value operator-(const Value& a, double b);
Value operator*(const Value& a, double b);
Value operator-(double a, const Value& b);
Value operator/(double a, const Value& b);

// These are int32.
Value ShapeOf(const Value& value);
Value RankOf(const Value& value);
Value SizeOf(const Value& value);

// These return `value` itself when there is nothing to do.
Value CastTo(const Value& value, DType dtype);
Value Conjugate(const Value& value);
Value ReshapeLike(const Value& value, const Value& like);

Value Reshape(const Value& value, const Value& shape);
Value ReduceSum(const Value& value, const Value& axes, bool keep_dims = false);
// For a variable's handle, zeros like its value.
Value ZerosLike(const Value& value);
// Joins vectors, such as parts of a shape.
Value ConcatVectors(std::initializer_list<Value> parts);

// Sums `gradient` over the axes along which `operand` was broadcast to its shape.
Value Unbroadcast(const Value& gradient, const Value& operand);

// What a variable's handle holds, as far as it is known.
HandleInfo HandleInfoOf(const Value& handle);
// The int32 shape of a variable's value.
Value VariableShapeOf(const Value& handle);

}  // namespace tensorloom
