// Expands weights that a model stores in eight bits.
#include <algorithm>
#include <cmath>

#include "base/quantized.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

struct Line {
  float scale;
  float offset;
};

// From levels between `lowest` and `lowest + 255` to values between `min` and `max`.
Line LineFor(const Attrs& attrs, float lowest, float min, float max) {
  const std::string& mode = attrs.GetString("mode");
  if (mode == "SCALED") {
    const float upward = max / (lowest + 255);
    const float least = lowest + (attrs.GetBool("narrow_range") ? 1.0F : 0.0F);
    return {lowest == 0 ? upward : std::max(min / least, upward), 0};
  }
  const float scale = (max - min) / 255;
  // This mode makes zero one of the levels.
  if (mode == "MIN_FIRST" && min != max) min = std::round(min / scale) * scale;
  return {scale, min - lowest * scale};
}

void DequantizeShape(ShapeContext& c) {
  const int64_t axis = c.attrs().GetInt("axis");
  TL_REQUIRE(axis >= -1, "axis must be -1 or more, but is ", axis);
  UnchangedShape(c);
  if (!c.input(0).has_rank()) return;
  const int64_t count = axis < 0 ? 1 : c.input(0).dim(NormalizeAxis(axis, c.input(0).rank()));
  for (const int i : {1, 2}) {
    MergeDims(c.input(i).num_elements(), count, "The numbers of ranges and of slices");
  }
}

void DequantizeKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  const bool is_signed = input.dtype() == kQuantizedInt8;
  Tensor values =
      Cast(input.Reinterpreted(BytesOfQuantized(input.dtype()), input.shape()), DType::kFloat32);
  const auto axis = static_cast<int>(c.attrs().GetInt("axis"));
  const auto run = static_cast<size_t>(input.shape().Slice(axis + 1).num_elements());
  for (size_t start = 0; start < values.size(); start += run) {
    const size_t slice = start / run % c.input(1).size();
    const Line line = LineFor(c.attrs(), is_signed ? -128 : 0, c.input(1).data<float>()[slice],
                              c.input(2).data<float>()[slice]);
    for (float& value : values.mutable_values<float>().subspan(start, run)) {
      value = value * line.scale + line.offset;
    }
  }
  c.SetOutput(0, Cast(values, c.output_type(0)));
}

}  // namespace

void RegisterDequantizeOps(OpRegistry& registry) {
  registry.Add("Dequantize")
      .SetShape(DequantizeShape)
      .SetKernel(DequantizeKernel)
      .SetNotDifferentiable();
}

}  // namespace tensorloom
