// The gradient functions of the pooling ops. Each serves images, volumes and the V2 ops.
#pragma once

#include "autodiff/gradient.h"

namespace tensorloom {

void MaxPoolGradient(GradientContext& c);
// For MaxPoolGrad and MaxPoolGradGrad, which are each other's gradients.
void MaxPoolGradGradient(GradientContext& c);
void MaxPoolWithArgmaxGradient(GradientContext& c);
void AvgPoolGradient(GradientContext& c);
void AvgPoolGradGradient(GradientContext& c);

}  // namespace tensorloom
