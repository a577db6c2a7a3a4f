#include "ops/quantized/quantization.h"

#include <cmath>

namespace tensorloom {

float CheckedScale(float scale, std::string_view what) {
  TL_REQUIRE(scale > 0 && std::isfinite(scale), what, " must be positive and finite, but is ",
             scale);
  return scale;
}

int CheckedLevel(int64_t level, DType dtype, std::string_view what) {
  const int64_t count = int64_t{1} << (8 * SizeOf(dtype));
  const int64_t least = dtype == DType::kUInt8 ? 0 : -count / 2;
  TL_REQUIRE(level >= least && level < least + count, what, " must fit ", dtype, ", but is ",
             level);
  return static_cast<int>(level);
}

Levels LevelsOf(DType dtype, int64_t zero_point, std::string_view what) {
  const bool is_unsigned = dtype == DType::kUInt8;
  return {is_unsigned, CheckedLevel(zero_point, dtype, what) - (is_unsigned ? 128 : 0)};
}

Quantization::Quantization(const Attrs& attrs, std::string_view role) {
  const std::string scale_name = StrCat(role, "_scale"), zero_name = StrCat(role, "_zero_point");
  scale = CheckedScale(attrs.GetFloat(scale_name), scale_name);
  levels = LevelsOf(attrs.GetType("T"), attrs.GetInt(zero_name), zero_name);
  const int shift = levels.is_unsigned ? 128 : 0;
  const auto bound = [&](const char* suffix, int otherwise) {
    const int64_t level = attrs.GetIntOr(StrCat(role, suffix), otherwise + shift);
    return static_cast<int>(std::clamp<int64_t>(level, INT8_MIN + shift, INT8_MAX + shift)) - shift;
  };
  levels.min = bound("_min", INT8_MIN);
  levels.max = bound("_max", INT8_MAX);
  TL_REQUIRE(levels.min <= levels.max, role, "_min must not be above ", role, "_max");
}

}  // namespace tensorloom
