// Coordinates are computed in float32, in TensorFlow's order, so that the same pixels are chosen.
#include "ops/image/resampling.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "compute/plain_products.h"
#include "compute/simd.h"
#include "ops/array/gather.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

struct Tap {
  size_t index;
  float weight;
};

// The input positions that each output position reads along one axis.
class AxisTaps {
 public:
  AxisTaps(const ResizeOptions& options, int64_t input, int64_t output) : last_(input - 1) {
    const float scale = ResizeScale(options, input, output);
    const float half = options.half_pixel_centers ? 0.5F : 0;
    for (int64_t i = 0; i < output; ++i) {
      const float at = (static_cast<float>(i) + half) * scale;
      if (options.method == ResizeMethod::kNearest) {
        Add(options.align_corners ? std::round(at) : std::floor(at), 1);
      } else if (options.method == ResizeMethod::kBilinear) {
        AddLinear(at - half);
      } else if (options.method == ResizeMethod::kBicubic) {
        AddCubic(at - half, options.half_pixel_centers);
      } else {
        AddArea(at, static_cast<float>(i + 1) * scale, scale);
      }
      starts_.push_back(taps_.size());
    }
  }

  // The output pixel at `x` shows the input at `(x - translation) / scale`.
  AxisTaps(const Filter& filter, int64_t input, int64_t output, float scale, float translation)
      : last_(input - 1) {
    const float step = 1 / scale;
    const float spread = filter.antialias ? std::max(step, 1.0F) : 1;
    const float reach = filter.kernel.radius * spread;
    const auto limit = static_cast<float>(input);
    for (int64_t i = 0; i < output; ++i) {
      const float at = (static_cast<float>(i) + 0.5F) * step - step * translation;
      if (at >= 0 && at <= limit) {
        const auto first = static_cast<int64_t>(std::max(std::ceil(at - reach - 0.5F), 0.0F));
        const auto end = static_cast<int64_t>(std::min(std::floor(at + reach - 0.5F) + 1, limit));
        float sum = 0;
        for (int64_t pixel = first; pixel < end; ++pixel) {
          const float distance = std::abs((static_cast<float>(pixel) + 0.5F - at) * (1 / spread));
          Add(static_cast<double>(pixel), filter.kernel.weight(distance));
          sum += taps_.back().weight;
        }
        for (Tap& tap : std::span(taps_).subspan(starts_.back())) {
          tap.weight = sum == 0 ? 0 : tap.weight / sum;
        }
      }
      starts_.push_back(taps_.size());
    }
  }

  size_t size() const { return starts_.size() - 1; }
  std::span<const Tap> operator[](size_t i) const {
    return {taps_.data() + starts_[i], taps_.data() + starts_[i + 1]};
  }

 private:
  void Add(double position, float weight) {
    const int64_t index = std::clamp(static_cast<int64_t>(position), int64_t{0}, last_);
    taps_.push_back({static_cast<size_t>(index), weight});
  }

  void AddLinear(float at) {
    const float fraction = at - std::floor(at);
    Add(std::floor(at), 1 - fraction);
    Add(std::ceil(at), fraction);
  }

  // With half-pixel centres the kernel is Keys's, and leaves out what lies beyond the edge.
  void AddCubic(float at, bool is_keys) {
    // TensorFlow reads its weights from a table with this many steps to a pixel.
    constexpr float kSteps = 1024;
    const double a = is_keys ? -0.5 : -0.75;
    const double base = std::floor(at);
    const double fraction = std::nearbyint((at - std::floor(at)) * kSteps) / kSteps;
    float sum = 0;
    for (int i = -1; i <= 2; ++i) {
      const double x = std::abs(i - fraction);
      const double weight =
          x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : ((a * x - 5 * a) * x + 8 * a) * x - 4 * a;
      const bool is_inside = base + i >= 0 && base + i <= static_cast<double>(last_);
      Add(base + i, is_keys && !is_inside ? 0 : static_cast<float>(weight));
      sum += taps_.back().weight;
    }
    if (!is_keys || sum == 0) return;
    for (Tap& tap : std::span(taps_).last(4)) tap.weight *= 1 / sum;
  }

  void AddArea(float begin, float end, float scale) {
    for (double pixel = std::floor(begin); pixel < end; ++pixel) {
      const double overlap = std::min<double>(pixel + 1, end) - std::max<double>(pixel, begin);
      Add(pixel, static_cast<float>(overlap) / scale);
    }
  }

  int64_t last_;
  std::vector<Tap> taps_;
  std::vector<size_t> starts_ = {0};
};

Tensor TakeNearest(const Tensor& images, int axis, const AxisTaps& taps) {
  const auto size = static_cast<int64_t>(taps.size());
  Tensor indices(DType::kInt64, {size});
  for (size_t i = 0; i < taps.size(); ++i) indices.mutable_data<int64_t>()[i] = taps[i][0].index;
  Tensor result(images.dtype(), images.shape().WithDim(axis, size));
  GatherInto(images, indices, axis, 0, result);
  return result;
}

// In this form, and not as a weighted sum, equal values stay exactly as they are.
TENSORLOOM_INLINE void Interpolate(const float* low, const float* high, float fraction,
                                   size_t count, float* to) {
  size_t i = 0;
  for (; i + simd::kLanes <= count; i += simd::kLanes) {
    const simd::F32x4 start = simd::Load(low + i);
    simd::Store(to + i, start + (simd::Load(high + i) - start) * fraction);
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; i < count; ++i) to[i] = low[i] + (high[i] - low[i]) * fraction;
}

struct Resampler {
  // An input row is resized once, and kept while output rows need it.
  void Bilinear(const float* image, float* output) const {
    const size_t size = columns.size() * channels;
    std::vector<float> resized(2 * size);
    size_t held[2] = {SIZE_MAX, SIZE_MAX};
    const auto resized_row = [&](size_t row) {
      float* to = &resized[row % 2 * size];
      if (std::exchange(held[row % 2], row) == row) return to;
      const float* from = image + row * input_row;
      for (size_t x = 0; x < columns.size(); ++x) {
        const Tap* taps = columns[x].data();
        Interpolate(from + taps[0].index * channels, from + taps[1].index * channels,
                    taps[1].weight, channels, to + x * channels);
      }
      return to;
    };
    for (size_t y = 0; y < rows.size(); ++y, output += size) {
      const Tap* taps = rows[y].data();
      Interpolate(resized_row(taps[0].index), resized_row(taps[1].index), taps[1].weight, size,
                  output);
    }
  }

  void Weighted(const float* image, float* output) const {
    std::fill_n(output, rows.size() * columns.size() * channels, 0);
    std::vector<float> row;
    for (size_t y = 0; y < rows.size(); ++y) {
      row.assign(input_row, 0);
      for (const Tap& tap : rows[y]) {
        AddScaled(tap.weight, image + tap.index * input_row, input_row, row.data());
      }
      for (size_t x = 0; x < columns.size(); ++x, output += channels) {
        for (const Tap& tap : columns[x]) {
          AddScaled(tap.weight, &row[tap.index * channels], channels, output);
        }
      }
    }
  }

  template <class From, class To>
  void Back(const Tensor& upstream, Tensor& images) const {
    const From* from = upstream.data<From>();
    const size_t image_size = images.size() / static_cast<size_t>(images.dim(0));
    for (size_t image = 0; image < images.size(); image += image_size) {
      for (size_t y = 0; y < rows.size(); ++y) {
        for (size_t x = 0; x < columns.size(); ++x, from += channels) {
          for (const Tap& row : rows[y]) {
            for (const Tap& column : columns[x]) {
              To* to = images.mutable_data<To>() + image + row.index * input_row +
                       column.index * channels;
              for (size_t i = 0; i < channels; ++i) to[i] += from[i] * row.weight * column.weight;
            }
          }
        }
      }
    }
  }

  AxisTaps rows;
  AxisTaps columns;
  size_t channels;
  // Elements in a row of the input.
  size_t input_row;
};

Resampler MakeResampler(const ResizeOptions& options, const Shape& input, const Shape& output) {
  return {{options, input.dim(1), output.dim(1)},
          {options, input.dim(2), output.dim(2)},
          static_cast<size_t>(input.dim(3)),
          static_cast<size_t>(input.dim(2) * input.dim(3))};
}

}  // namespace

ResizeMethod ResizeMethodOf(std::string_view op) {
  if (op.starts_with("ResizeBilinear")) return ResizeMethod::kBilinear;
  if (op.starts_with("ResizeBicubic")) return ResizeMethod::kBicubic;
  return op == "ResizeArea" ? ResizeMethod::kArea : ResizeMethod::kNearest;
}

ResizeOptions ResizeOptionsOf(const OpContext& c) {
  const ResizeOptions options = {ResizeMethodOf(c.op_name()), c.attrs().GetBool("align_corners"),
                                 c.attrs().GetBoolOr("half_pixel_centers", false)};
  TL_REQUIRE(!options.align_corners || !options.half_pixel_centers,
             "align_corners and half_pixel_centers cannot both be true");
  return options;
}

float ResizeScale(const ResizeOptions& options, int64_t input, int64_t output) {
  return options.align_corners && output > 1
             ? static_cast<float>(input - 1) / static_cast<float>(output - 1)
             : static_cast<float>(input) / static_cast<float>(output);
}

Shape ResizedShape(const ShapeContext& c, const Shape& images, int size_input) {
  TL_REQUIRE(c.input(size_input).IsCompatibleWith({2}), c.input_name(size_input),
             " must hold a height and a width, but has shape ", c.input(size_input));
  const Shape size = c.ShapeValue(size_input);
  TL_REQUIRE(size.dim(0) != 0 && size.dim(1) != 0, c.input_name(size_input),
             " must be positive, but is ", size);
  TL_REQUIRE(images.dim(1) != 0 && images.dim(2) != 0, "The images ", images, " have no pixels");
  return images.WithDim(1, size.dim(0)).WithDim(2, size.dim(1));
}

Tensor Resize(const ResizeOptions& options, const Tensor& images, const Shape& shape) {
  const bool is_nearest = options.method == ResizeMethod::kNearest;
  const Tensor input = is_nearest ? images : Cast(images, DType::kFloat32);
  if (CheckedTensorSize(input.dtype(), shape) == 0) return {input.dtype(), shape};
  if (shape == input.shape()) return input;
  const Resampler resampler = MakeResampler(options, input.shape(), shape);
  if (is_nearest) {
    // Whole rows are the cheaper to copy, so they move when there are most of them.
    return shape.dim(1) < input.dim(1)
               ? TakeNearest(TakeNearest(input, 1, resampler.rows), 2, resampler.columns)
               : TakeNearest(TakeNearest(input, 2, resampler.columns), 1, resampler.rows);
  }
  Tensor output(DType::kFloat32, shape);
  const auto batch = static_cast<size_t>(shape.dim(0));
  for (size_t i = 0; i < batch; ++i) {
    const float* from = input.data<float>() + i * (input.size() / batch);
    float* to = output.mutable_data<float>() + i * (output.size() / batch);
    if (options.method == ResizeMethod::kBilinear) {
      resampler.Bilinear(from, to);
    } else {
      resampler.Weighted(from, to);
    }
  }
  return output;
}

Tensor ScaleAndTranslate(const Filter& filter, const Tensor& images, const Shape& shape,
                         const float* scale, const float* translation) {
  Tensor output(DType::kFloat32, shape);
  if (output.empty()) return output;
  const Tensor input = Cast(images, DType::kFloat32);
  const Resampler resampler = {{filter, input.dim(1), shape.dim(1), scale[0], translation[0]},
                               {filter, input.dim(2), shape.dim(2), scale[1], translation[1]},
                               static_cast<size_t>(input.dim(3)),
                               static_cast<size_t>(input.dim(2) * input.dim(3))};
  const auto batch = static_cast<size_t>(shape.dim(0));
  for (size_t i = 0; i < batch; ++i) {
    resampler.Weighted(input.data<float>() + i * (input.size() / batch),
                       output.mutable_data<float>() + i * (output.size() / batch));
  }
  return output;
}

void ResizeBack(const ResizeOptions& options, const Tensor& upstream, Tensor& images) {
  if (upstream.empty() || images.empty()) return;
  const Resampler resampler = MakeResampler(options, images.shape(), upstream.shape());
  if (images.dtype() == DType::kFloat32) return resampler.Back<float, float>(upstream, images);
  if (upstream.dtype() == DType::kFloat32) return resampler.Back<float, double>(upstream, images);
  resampler.Back<double, double>(upstream, images);
}

}  // namespace tensorloom
