// What the gradients of element-wise ops share: the chain rule, and undoing a broadcast.
#pragma once

#include "autodiff/gradient.h"

namespace tensorloom {

// For an op of one input: its gradient is the upstream times, or over, the conjugate of this.
void ChainByFactor(GradientContext& c, const Value& derivative);
void ChainByDivisor(GradientContext& c, const Value& inverse_derivative);

// Sums `gradient` over the axes along which `operand` was broadcast against a tensor of shape
// `other`. Knowing that shape spares the shape arithmetic, even when a batch size is unknown.
Value Unbroadcast(const Value& gradient, const Value& operand, const Shape& other);

// The same for input `index` of an op whose inputs all broadcast together. A sparse gradient stays
// sparse if that input was not broadcast.
Gradient UnbroadcastInput(const GradientContext& c, int index, const Gradient& gradient);

// Gives input `index` a gradient that has the output's shape.
void SetUnbroadcast(GradientContext& c, int index, const Gradient& gradient);

// `gradient` where `condition` is `wanted`, and zero elsewhere.
Value Masked(const Value& gradient, const Value& condition, bool wanted = true);

Value Square(const Value& x);
// 0 where x is zero, and 1 elsewhere.
Value OneUnlessZero(const Value& x);

}  // namespace tensorloom
