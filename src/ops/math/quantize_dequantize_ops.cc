// QuantizeAndDequantize, which rounds floats to the multiples of a step that an integer can count.
#include <algorithm>
#include <cmath>
#include <limits>

#include "autodiff/gradient.h"
#include "framework/kernel_context.h"
#include "ops/math/channel_ranges.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

std::optional<int> ChannelAxis(const OpContext& c) {
  const int64_t axis = c.attrs().GetInt("axis");
  TL_REQUIRE(axis >= -1 && axis <= INT32_MAX, "axis must be -1 or one of the input's, but is ",
             axis);
  return axis == -1 ? std::nullopt : std::optional(static_cast<int>(axis));
}

// Version 3 takes the number of bits as an input.
bool HasBitsInput(const OpContext& c) { return c.num_inputs() == 4; }

void QuantizeShape(ShapeContext& c) {
  const std::optional<int> axis = ChannelAxis(c);
  if (axis && c.input(0).has_rank()) NormalizeAxis(*axis, c.input(0).rank());
  if (c.attrs().GetBool("range_given")) CheckRanges(c, c.input(0), 1, axis);
  if (HasBitsInput(c)) c.RequireScalar(3);
  const int64_t bits = HasBitsInput(c) ? c.IntValue(3).value_or(1) : c.attrs().GetInt("num_bits");
  const int most = c.attrs().GetBool("signed_input") ? 61 : 62;
  TL_REQUIRE(bits > 0 && bits <= most, "num_bits must be from 1 to ", most, ", but is ", bits);
  UnchangedShape(c);
}

template <class T>
struct Range {
  // Widens the range at one end, so that both ends are whole steps from zero.
  void Fit(T first_level, T last_level) {
    constexpr T kUnbounded = std::numeric_limits<T>::max();
    const T by_low = first_level * low > 0 ? first_level / low : kUnbounded;
    const T by_high = last_level * high > 0 ? last_level / high : kUnbounded;
    per_unit = std::min(by_low, by_high);
    step = by_low < by_high ? low / first_level : high / last_level;
    if (by_low < by_high) {
      high = last_level * step;
    } else {
      low = first_level * step;
    }
  }

  T low = std::numeric_limits<T>::infinity();
  T high = -std::numeric_limits<T>::infinity();
  T step = 0;
  T per_unit = 0;
};

template <class T>
std::vector<Range<T>> RangesByChannel(const KernelContext& c, std::optional<int> axis) {
  const Tensor& input = c.input(0);
  std::vector<Range<T>> ranges(static_cast<size_t>(axis ? input.dim(*axis) : 1));
  if (c.attrs().GetBool("range_given")) {
    for (size_t i = 0; i < ranges.size(); ++i) {
      ranges[i] = {c.input(1).data<T>()[i], c.input(2).data<T>()[i]};
      TL_REQUIRE(ranges[i].low <= ranges[i].high, "Invalid range: input_min ", ranges[i].low,
                 " > input_max ", ranges[i].high);
    }
    return ranges;
  }
  ForEachChannelRun(input, axis, [&](size_t channel, size_t first, size_t count) {
    for (const T value : input.values<T>().subspan(first, count)) {
      ranges[channel].low = std::min(ranges[channel].low, value);
      ranges[channel].high = std::max(ranges[channel].high, value);
    }
  });
  return ranges;
}

void QuantizeKernel(KernelContext& c) {
  Tensor& output = c.Allocate(0);
  if (output.empty()) return;
  const Attrs& attrs = c.attrs();
  const std::optional<int> axis = ChannelAxis(c);
  const int64_t bits = HasBitsInput(c) ? c.input(3).ToInt("num_bits") : attrs.GetInt("num_bits");
  const bool is_signed = attrs.GetBool("signed_input");
  const int64_t last = (int64_t{1} << (is_signed ? bits - 1 : bits)) - 1;
  const int64_t first = is_signed ? -last - (attrs.GetBool("narrow_range") ? 0 : 1) : 0;
  const bool rounds_up = attrs.GetStringOr("round_mode", "") == "HALF_UP";
  const bool clips = attrs.GetBool("range_given");
  Dispatch(kFloats, output.dtype(), [&]<class T>() {
    std::vector<Range<T>> ranges = RangesByChannel<T>(c, axis);
    for (Range<T>& range : ranges) range.Fit(static_cast<T>(first), static_cast<T>(last));
    const T* from = c.input(0).data<T>();
    T* to = output.mutable_data<T>();
    ForEachChannelRun(output, axis, [&](size_t channel, size_t start, size_t count) {
      const Range<T> range = ranges[channel];
      for (size_t i = start; i < start + count; ++i) {
        const T value = clips ? std::max(std::min(from[i], range.high), range.low) : from[i];
        const T level = value * range.per_unit;
        to[i] = (rounds_up ? std::floor(level + T{0.5}) : std::nearbyint(level)) * range.step;
      }
    });
  });
}

void QuantizeGradShape(ShapeContext& c) {
  c.SetOutput(0, MergeShapes(c.input(0), c.input(1), "The gradients and the input"));
  CheckRanges(c, c.input(1), 2, ChannelAxis(c));
  for (const int end : {1, 2}) c.SetOutput(end, c.input(end + 1));
}

// Only the values within the range keep their gradient.
void QuantizeGradKernel(KernelContext& c) {
  Tensor& output = c.Allocate(0);
  for (const int end : {1, 2}) c.AllocateZeros(end);
  Dispatch(kFloats, output.dtype(), [&]<class T>() {
    T* to = output.mutable_data<T>();
    ForEachChannelRun(output, ChannelAxis(c), [&](size_t channel, size_t first, size_t count) {
      for (size_t i = first; i < first + count; ++i) {
        const T x = c.input(1).data<T>()[i];
        const bool is_within =
            x >= c.input(2).data<T>()[channel] && x <= c.input(3).data<T>()[channel];
        to[i] = is_within ? c.input(0).data<T>()[i] : 0;
      }
    });
  });
}

void ClippedGradient(GradientContext& c) {
  const Values gradients =
      EmitAll("QuantizeAndDequantizeV4Grad", {c.upstream(), c.input(0), c.input(1), c.input(2)},
              c.attrs().Pick({"axis"}));
  for (int i = 0; i < c.num_inputs(); ++i) c.Set(i, gradients[i]);
}

}  // namespace

void RegisterQuantizeDequantizeOps(OpRegistry& registry) {
  const auto add = [&](const char* name, GradientFunction gradient) {
    registry.Add(name)
        .SetShape(QuantizeShape)
        .SetKernel(QuantizeKernel, Widen::kHalves)
        .SetGradient(gradient);
  };
  add("QuantizeAndDequantizeV2", PassGradient);
  add("QuantizeAndDequantizeV3", PassGradient);
  add("QuantizeAndDequantizeV4", ClippedGradient);
  registry.Add("QuantizeAndDequantizeV4Grad")
      .SetShape(QuantizeGradShape)
      .SetKernel(QuantizeGradKernel, Widen::kHalves);
}

}  // namespace tensorloom
