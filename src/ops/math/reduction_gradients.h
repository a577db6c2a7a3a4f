// The gradients of the ops that combine elements along some axes.
#pragma once

#include "autodiff/gradient.h"

namespace tensorloom {

void SumGradient(GradientContext& c);
void MeanGradient(GradientContext& c);
void ProdGradient(GradientContext& c);
// For Max and Min. Equal extremes share the gradient equally.
void ExtremeGradient(GradientContext& c);
void EuclideanNormGradient(GradientContext& c);

}  // namespace tensorloom
