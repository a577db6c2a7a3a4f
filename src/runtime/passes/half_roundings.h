// Which half-precision steps can compute in float32, and which of their roundings may be left out.
#pragma once

#include <vector>

#include "runtime/plan.h"

namespace tensorloom {

// Whether it is a pure product or convolution that gives a half type. Its weights are input 1.
bool MultipliesHalves(const Step& step);
// Whether it casts float32 to a half type, rounding to nearest.
bool Narrows(const Step& step);

struct HalfStep {
  // It takes and gives float32 in place of half types.
  bool is_widened = false;
  // What it gives then has to be rounded.
  bool is_rounded = false;
};

// By step. A product's sums have no fixed order, so its last digits are never TensorFlow's anyway.
// Rounding is left out only on the way from one product to the next, through continuous arithmetic.
std::vector<HalfStep> PlanHalfSteps(const Plan& plan);

}  // namespace tensorloom
