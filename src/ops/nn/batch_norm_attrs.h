// The attributes of the FusedBatchNorm ops and their gradient ops.
#pragma once

#include "ops/nn/window_geometry.h"

namespace tensorloom {

struct BatchNorm {
  explicit BatchNorm(const Attrs& attrs)
      : format(attrs),
        epsilon(attrs.GetFloat("epsilon")),
        is_training(attrs.GetBool("is_training")),
        average_factor(
            attrs.Has("exponential_avg_factor") ? attrs.GetFloat("exponential_avg_factor") : 1) {}

  ImageFormat format;
  float epsilon;
  bool is_training;
  // The weight of this batch's statistics in the running ones.
  float average_factor;
};

}  // namespace tensorloom
