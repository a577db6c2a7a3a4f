// The FakeQuant ops, which round floats to the evenly spaced levels of a quantized model.
#include <algorithm>
#include <cmath>

#include "autodiff/gradient.h"
#include "base/edition.h"
#include "framework/kernel_context.h"
#include "ops/math/channel_ranges.h"

namespace tensorloom {
namespace {

// A range, moved a little so that zero is one of its levels.
struct Levels {
  Levels(float min, float max, int64_t bits, bool is_narrow) : is_unset(min == 0 && max == 0) {
    const float first = is_narrow ? 1 : 0;
    const auto last = static_cast<float>((1 << bits) - 1);
    step = (max - min) / (last - first);
    per_unit = (last - first) / (max - min);
    const float zero = std::clamp(std::round(first - min / step), first, last);
    low = (first - zero) * step;
    high = (last - zero) * step;
    zero_level = std::floor(-low * per_unit + 0.5F);
  }

  float Round(float x) const {
    const float level =
        std::floor((std::max(std::min(x, high), low) - low) * per_unit - zero_level + 0.5F);
    return is_unset ? 0 : level * step;
  }

  // A variable's range before training has seen any value.
  bool is_unset;
  float step;
  float per_unit;
  float low;
  float high;
  float zero_level;
};

// The range is the last two inputs, unless it is in the attributes.
bool HasRangeInputs(const OpContext& c) { return c.num_inputs() > 2; }

int ValuesInput(const OpContext& c) { return c.num_inputs() - (HasRangeInputs(c) ? 3 : 1); }

std::optional<int> ChannelAxis(const OpContext& c) {
  return c.op_name().find("PerChannel") == std::string_view::npos ? std::nullopt
                                                                  : std::optional(-1);
}

void FakeQuantShape(ShapeContext& c) {
  const int64_t bits = c.attrs().GetInt("num_bits");
  TL_REQUIRE(bits >= 2 && bits <= 16, "num_bits must be from 2 to 16, but is ", bits);
  const int input = ValuesInput(c);
  const Shape shape = MergeShapes(c.input(0), c.input(input), "The gradients and the inputs");
  if (HasRangeInputs(c)) {
    CheckRanges(c, shape, input + 1, ChannelAxis(c));
  } else {
    const float min = c.attrs().GetFloat("min");
    const float max = c.attrs().GetFloat("max");
    TL_REQUIRE(min < max, "min must be less than max, but they are ", min, " and ", max);
  }
  c.SetOutput(0, shape);
  for (int i = 1; i < c.num_outputs(); ++i) c.SetOutput(i, c.input(input + i));
}

std::vector<Levels> LevelsByChannel(const KernelContext& c) {
  const int64_t bits = c.attrs().GetInt("num_bits");
  const bool is_narrow = c.attrs().GetBool("narrow_range");
  if (!HasRangeInputs(c))
    return {{c.attrs().GetFloat("min"), c.attrs().GetFloat("max"), bits, is_narrow}};
  const Tensor& mins = c.input(c.num_inputs() - 2);
  std::vector<Levels> levels;
  levels.reserve(mins.size());
  for (size_t i = 0; i < mins.size(); ++i) {
    levels.emplace_back(mins.data<float>()[i], c.inputs().back().data<float>()[i], bits, is_narrow);
  }
  return levels;
}

void FakeQuantKernel(KernelContext& c) {
  const std::vector<Levels> by_channel = LevelsByChannel(c);
  const auto* from = c.input(0).data<float>();
  auto* to = c.Allocate(0).mutable_data<float>();
  ForEachChannelRun(c.input(0), ChannelAxis(c), [&](size_t channel, size_t first, size_t count) {
    const Levels levels = by_channel[channel];
    for (size_t i = first; i < first + count; ++i) to[i] = levels.Round(from[i]);
  });
}

// A value within the range keeps its gradient; that of any other goes to the end that clipped it.
void FakeQuantGradientKernel(KernelContext& c) {
  const std::vector<Levels> by_channel = LevelsByChannel(c);
  const auto* gradients = c.input(0).data<float>();
  const auto* values = c.input(1).data<float>();
  float* results[3] = {};
  for (int i = 0; i < c.num_outputs(); ++i) results[i] = c.AllocateZeros(i).mutable_data<float>();
  ForEachChannelRun(c.input(1), ChannelAxis(c), [&](size_t channel, size_t first, size_t count) {
    const Levels& levels = by_channel[channel];
    for (size_t i = first; i < first + count; ++i) {
      if (levels.is_unset || (values[i] >= levels.low && values[i] <= levels.high)) {
        results[0][i] = gradients[i];
      } else if (HasRangeInputs(c) && !std::isnan(values[i])) {
        results[values[i] < levels.low ? 1 : 2][channel] += gradients[i];
      }
    }
  });
}

void FakeQuantGradient(GradientContext& c) {
  Values inputs = c.inputs();
  inputs.insert(inputs.begin(), c.upstream());
  const Values gradients = EmitAll(StrCat(c.op_name(), "Gradient"), inputs,
                                   c.attrs().Pick({"min", "max", "num_bits", "narrow_range"}));
  for (int i = 0; i < c.num_inputs(); ++i) c.Set(i, gradients[i]);
}

}  // namespace

void RegisterFakeQuantOps(OpRegistry& registry) {
  for (const char* name : {"FakeQuantWithMinMaxArgs", "FakeQuantWithMinMaxVars",
                           "FakeQuantWithMinMaxVarsPerChannel"}) {
    registry.Add(name)
        .SetShape(FakeQuantShape)
        .SetKernel(FakeQuantKernel)
        .SetGradient(FakeQuantGradient);
    if (kLite) continue;
    registry.Add(StrCat(name, "Gradient"))
        .SetShape(FakeQuantShape)
        .SetKernel(FakeQuantGradientKernel);
  }
}

}  // namespace tensorloom
