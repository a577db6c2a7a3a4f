// The gradients that Segment* and UnsortedSegment* share. Inputs 0 and 1 are data and segment ids.
#pragma once

#include "autodiff/gradient.h"

namespace tensorloom {

void SegmentSumGradient(GradientContext& c);
void SegmentMeanGradient(GradientContext& c);
void SegmentProdGradient(GradientContext& c);
// For Min and Max. Values that tie for the result share its gradient equally.
void SegmentExtremeGradient(GradientContext& c);

}  // namespace tensorloom
