// Scatters on the GPU, and what every op shares that applies one of the device's update rules.
#pragma once

#include <array>
#include <string_view>

#include "framework/gpu_kernel.h"

namespace tensorloom {

// The device's name for an update rule, such as "Add" or "Adam", as a template argument.
struct RuleName {
  consteval RuleName(const char* name) {
    for (size_t i = 0; name[i] != '\0'; ++i) text.at(i) = name[i];
  }

  std::array<char, 24> text{};
};

using RuleKernel = void (*)(KernelContext& c, std::string_view rule);

bool CanApplyRule(const BoundOp& bound, std::string_view rule);

// The ability of an op that applies the rule by way of `kKernel`.
template <RuleName kRule, RuleKernel kKernel>
constexpr GpuKernel GpuApplies(uint32_t host_inputs = 0) {
  return {.kind = GpuKernel::Kind::kComputes,
          .host_inputs = host_inputs,
          .run = [](KernelContext& c) { kKernel(c, kRule.text.data()); },
          .accepts = [](const BoundOp& bound) { return CanApplyRule(bound, kRule.text.data()); },
          .checks_indices = true};
}

void ScatterNdOnGpu(KernelContext& c, std::string_view rule);
void TensorScatterOnGpu(KernelContext& c, std::string_view rule);

}  // namespace tensorloom
