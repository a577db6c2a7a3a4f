// Ops that find the interval in which each value lies.
#include <algorithm>
#include <cmath>

#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

struct Boundaries {
  explicit Boundaries(const Attrs& attrs) : values(attrs.GetFloats("boundaries")) {
    TL_REQUIRE(std::is_sorted(values.begin(), values.end()), "Expected sorted boundaries");
  }

  std::vector<float> values;
};

void BucketizeKernel(KernelContext& c) {
  const std::vector<float>& boundaries = c.State<Boundaries>().values;
  // An integer is compared as a float, as it is in TensorFlow.
  const Tensor input = IsFloat(c.input(0).dtype()) ? c.input(0) : Cast(c.input(0), DType::kFloat32);
  auto* bucket = c.Allocate(0).mutable_data<int32_t>();
  Dispatch(kFloats, input.dtype(), [&]<class T>() {
    for (const T value : input.values<T>()) {
      *bucket++ =
          std::upper_bound(boundaries.begin(), boundaries.end(), value) - boundaries.begin();
    }
  });
}

void BoundShape(ShapeContext& c) {
  const Shape values = c.InputWithRank(1, 2);
  c.SetOutput(0, values.WithDim(0, MergeDims(c.InputWithRank(0, 2).dim(0), values.dim(0),
                                             "The numbers of rows of sorted_inputs and values")));
}

void BoundKernel(KernelContext& c) {
  const Tensor& values = c.input(1);
  Tensor places(DType::kInt64, values.shape());
  const bool is_upper = c.op_name() == "UpperBound";
  const auto length = static_cast<size_t>(c.input(0).dim(1));
  const auto columns = static_cast<size_t>(values.dim(1));
  Dispatch(kWideReals, values.dtype(), [&]<class T>() {
    int64_t* place = places.mutable_data<int64_t>();
    for (size_t i = 0; i < values.size(); ++i) {
      const T* row = c.input(0).data<T>() + i / columns * length;
      const T value = values.data<T>()[i];
      const auto comes_before = [&](T x) { return is_upper ? !(value < x) : x < value; };
      place[i] = std::partition_point(row, row + length, comes_before) - row;
    }
  });
  c.SetOutput(0, Cast(places, c.output_type(0)));
}

void HistogramShape(ShapeContext& c) {
  MergeDims(c.InputWithRank(1, 1).dim(0), 2, "The length of value_range and 2");
  c.RequireScalar(2);
  const std::optional<int64_t> bins = c.IntValue(2);
  TL_REQUIRE(bins.value_or(1) > 0, "nbins must be positive, but is ", *bins);
  c.SetOutput(0, {bins.value_or(kUnknownDim)});
}

void HistogramKernel(KernelContext& c) {
  const Tensor values = Cast(c.input(0), DType::kFloat64);
  const Tensor range = Cast(c.input(1), DType::kFloat64);
  const double low = range.data<double>()[0];
  const double high = range.data<double>()[1];
  TL_REQUIRE(low < high && std::isfinite(low) && std::isfinite(high),
             "value_range must be finite and rising, but is [", low, ", ", high, "]");
  // The distance from the low end is rounded as the input's own type would round it.
  const bool is_single = c.input(0).dtype() == DType::kFloat32;
  const auto distance = [&](double x) -> double {
    return is_single ? static_cast<float>(x - low) : x - low;
  };
  Tensor counts = Tensor::Zeros(DType::kInt64, c.output_shape(0));
  const auto bins = static_cast<double>(counts.size());
  const double step = high / bins - low / bins;
  for (const double value : values.values<double>()) {
    TL_REQUIRE(!std::isnan(value), "Histogram values must not contain NaN");
    const double bin = value <= low ? 0 : std::fmin(distance(value) / step, bins - 1);
    ++counts.mutable_data<int64_t>()[static_cast<size_t>(std::fmax(bin, 0))];
  }
  c.SetOutput(0, Cast(counts, c.output_type(0)));
}

}  // namespace

void RegisterBucketOps(OpRegistry& registry) {
  const auto add = [&](const char* name, ShapeFunction shape, KernelFunction kernel) {
    registry.Add(name).SetShape(shape).SetKernel(kernel, Widen::kAll).SetNotDifferentiable();
  };
  add("Bucketize", UnchangedShape, BucketizeKernel);
  add("LowerBound", BoundShape, BoundKernel);
  add("UpperBound", BoundShape, BoundKernel);
  add("HistogramFixedWidth", HistogramShape, HistogramKernel);
}

}  // namespace tensorloom
