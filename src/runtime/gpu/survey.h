// Describes what a run would do on the GPU, without doing any of it, so that its cost can be
// judged.
#pragma once

#include <vector>

#include "runtime/session.h"

namespace tensorloom {

// The run's draft and its plan, and those of the functions that it calls, with the shapes that
// these feeds settle. js/webgpu/auto/survey.ts reads the numbers, and says what they are.
std::vector<double> SurveyForGpu(const Callable& callable, const std::vector<Tensor>& feeds);

}  // namespace tensorloom
