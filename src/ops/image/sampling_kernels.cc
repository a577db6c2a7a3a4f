#include "ops/image/sampling_kernels.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"

namespace tensorloom {
namespace {

template <int kRadius>
float Lanczos(float x) {
  if (x > kRadius) return 0;
  const float angle = std::numbers::pi_v<float> * x;
  return x <= 1e-3F ? 1 : kRadius * std::sin(angle) * std::sin(angle / kRadius) / (angle * angle);
}

float Gaussian(float x) { return x >= 1.5F ? 0 : std::exp(-2 * x * x); }

float Box(float x) {
  if (x == 0.5F) return 0.5F;
  return x < 0.5F ? 1 : 0;
}

float Triangle(float x) { return std::max(1 - x, 0.0F); }

// The cubics of Mitchell and Netravali, whose parameters B and C are given in sixths.
template <int kB, int kC>
float Cubic(float x) {
  constexpr float b = kB / 6.0F;
  constexpr float c = kC / 6.0F;
  if (x >= 2) return 0;
  if (x < 1) return ((12 - 9 * b - 6 * c) * x + (12 * b + 6 * c - 18)) * x * x / 6 + 1 - b / 3;
  return (((-b - 6 * c) * x + 6 * b + 30 * c) * x - 12 * b - 48 * c) * x / 6 + b * 4 / 3 + 4 * c;
}

}  // namespace

SamplingKernel SamplingKernelNamed(std::string_view name) {
  static constexpr SamplingKernel kKernels[] = {{"lanczos1", 1, Lanczos<1>},
                                                {"lanczos3", 3, Lanczos<3>},
                                                {"lanczos5", 5, Lanczos<5>},
                                                {"gaussian", 1.5F, Gaussian},
                                                {"box", 1, Box},
                                                {"triangle", 1, Triangle},
                                                {"keyscubic", 2, Cubic<0, 3>},
                                                {"mitchellcubic", 2, Cubic<2, 2>}};
  for (const SamplingKernel& kernel : kKernels) {
    if (kernel.name == name) return kernel;
  }
  FailInvalid("There is no kernel_type '", name, "'");
}

}  // namespace tensorloom
