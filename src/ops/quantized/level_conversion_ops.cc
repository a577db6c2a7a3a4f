// Between floats and levels, and from one level to another through a table.
#include <cmath>

#include "compute/int8/convert.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/math/channel_ranges.h"
#include "ops/quantized/quantization.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

struct Quantizer {
  explicit Quantizer(const Attrs& attrs)
      : scale(CheckedScale(attrs.GetFloat("scale"), "scale")),
        zero_point(CheckedLevel(attrs.GetInt("zero_point"), attrs.GetType("T"), "zero_point")) {}

  float scale;
  int zero_point;
};

void QuantizeShape(ShapeContext& c) {
  c.State<Quantizer>();
  UnchangedShape(c);
}

void QuantizeKernel(KernelContext& c) {
  const auto [scale, zero_point] = c.State<Quantizer>();
  const float* from = c.input(0).data<float>();
  Tensor& result = c.Allocate(0);
  if (result.dtype() != DType::kInt16) {
    return QuantizeFloats(from, result.size(), scale, LevelsOf(result.dtype(), zero_point, ""),
                          result.mutable_data<uint8_t>());
  }
  for (int16_t& level : result.mutable_values<int16_t>()) {
    const float rounded = std::nearbyint(*from++ / scale) + static_cast<float>(zero_point);
    level =
        static_cast<int16_t>(rounded > INT16_MIN ? std::min<float>(rounded, INT16_MAX) : INT16_MIN);
  }
}

struct Dequantizer {
  explicit Dequantizer(const Attrs& attrs)
      : scales(attrs.GetFloats("scales")), zero_points(attrs.GetInts("zero_points")) {
    for (const int64_t zero : zero_points) CheckedLevel(zero, attrs.GetType("T"), "zero_points");
    if (scales.size() == 1 && zero_points.size() == 1) return;
    axis = static_cast<int>(std::clamp<int64_t>(attrs.GetInt("axis"), INT16_MIN, INT16_MAX));
  }

  const std::vector<float>& scales;
  const Dims& zero_points;
  std::optional<int> axis;
};

void DequantizeLevelsShape(ShapeContext& c) {
  const auto& [scales, zero_points, axis] = c.State<Dequantizer>();
  for (const size_t count : {scales.size(), size_t{zero_points.size()}}) {
    if (count == 1) continue;
    MergeDims(static_cast<int64_t>(count), c.input(0).dim(*axis),
              "The numbers of scales or zero points and of channels");
  }
  UnchangedShape(c);
}

void DequantizeLevelsKernel(KernelContext& c) {
  const auto& given = c.State<Dequantizer>();
  const Tensor& input = c.input(0);
  if (!given.axis && input.element_size() == 1) {
    return DequantizeLevels(input.data<uint8_t>(), input.size(), given.scales[0],
                            LevelsOf(input.dtype(), given.zero_points[0], ""),
                            c.Allocate(0).mutable_data<float>());
  }
  Tensor values = Cast(input, DType::kFloat32);
  ForEachChannelRun(values, given.axis, [&](size_t channel, size_t first, size_t count) {
    const float scale = given.scales[given.scales.size() == 1 ? 0 : channel];
    const auto zero =
        static_cast<float>(given.zero_points[given.zero_points.size() == 1 ? 0 : channel]);
    for (float& value : values.mutable_values<float>().subspan(first, count)) {
      value = (value - zero) * scale;
    }
  });
  c.SetOutput(0, std::move(values));
}

void LookupShape(ShapeContext& c) {
  MergeShapes(c.input(1), {256}, "The table's shape and that of one entry for each byte");
  UnchangedShape(c);
}

void LookupKernel(KernelContext& c) {
  Tensor& result = c.AllocateOver(0, {0});
  LookUpBytes(c.input(0).data<uint8_t>(), result.size(), c.input(1).data<uint8_t>(),
              result.mutable_data<uint8_t>());
}

}  // namespace

void RegisterLevelConversionOps(OpRegistry& registry) {
  registry.Add("_Quantize").SetShape(QuantizeShape).SetKernel(QuantizeKernel);
  registry.Add("_Dequantize").SetShape(DequantizeLevelsShape).SetKernel(DequantizeLevelsKernel);
  registry.Add("_Int8Lookup").SetShape(LookupShape).SetKernel(LookupKernel);
}

}  // namespace tensorloom
