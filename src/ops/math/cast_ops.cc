// The Cast op, and the round trips through half types that plans use.
#include "autodiff/gradient.h"
#include "base/half_arrays.h"
#include "base/limits.h"
#include "base/nan.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/math/elementwise.h"
#include "ops/math/elementwise_gpu.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

int MantissaBits(DType dtype) {
  switch (dtype) {
    case DType::kFloat64:
    case DType::kComplex128:
      return 52;
    case DType::kFloat32:
    case DType::kComplex64:
      return 23;
    case DType::kFloat16:
      return 10;
    case DType::kBFloat16:
      return 7;
    default:
      return 0;
  }
}

// How many low bits `Truncate` clears. TensorFlow rounds the other narrowing casts regardless.
int TruncatedBits(DType from, DType to) {
  if (MantissaBits(to) == 0 || (to == DType::kBFloat16 && from != DType::kFloat32)) return 0;
  return MantissaBits(from) - MantissaBits(to);
}

Tensor ClearLowBits(const Tensor& tensor, int count) {
  Tensor result = tensor.Clone();
  const DType part = MantissaBits(tensor.dtype()) == 52 ? DType::kFloat64 : DType::kFloat32;
  Dispatch(kFloats, part, [&]<class T>() {
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    for (T& value : std::span(result.mutable_data<T>(), result.size_in_bytes() / sizeof(T))) {
      // A NaN could turn into an infinity.
      if (!IsNan(value)) value = std::bit_cast<T>(std::bit_cast<Bits>(value) >> count << count);
    }
  });
  return result;
}

void CastKernel(KernelContext& c) {
  const Tensor& x = c.input(0);
  const DType to = c.output_type(0);
  const int cleared = TruncatedBits(x.dtype(), to);
  const bool truncates = cleared > 0 && c.attrs().GetBool("Truncate");
  c.SetOutput(0, truncates ? Cast(ClearLowBits(x, cleared), to) : Cast(x, to));
}

// Shape vectors are often cast between int32 and int64, and what is known of them should survive.
void CastShape(ShapeContext& c) {
  c.SetOutput(0, c.input(0));
  if (!IsIndex(c.input_type(0)) || !IsIndex(c.output_type(0)) || !c.input(0).is_known()) return;
  if (c.input(0).rank() > 1 || c.input(0).num_elements() > kMaxRank) return;
  const std::optional<Dims> values = c.PartialIntValues(0);
  if (!values) return;
  const bool is_partial = c.value(0) == nullptr;
  c.SetOutputValue(0, Cast(Tensor::FromInts(DType::kInt64, c.input(0), *values), c.output_type(0)),
                   is_partial);
}

void CastGradient(GradientContext& c) {
  c.Set(0, c.raw_upstream().Map([&](const Value& g) { return CastTo(g, c.input(0).dtype()); }));
}

template <auto kRound>
void AddRounding(OpRegistry& registry, const char* name) {
  static constexpr TypedRow kRows[] = {
      {DType::kFloat32, [](const RowInput* inputs, void* output, size_t size) {
         kRound(static_cast<const float*>(inputs[0].data), size, static_cast<float*>(output));
       }}};
  AddElementwise(registry, name, UnchangedShape, kRows).SetGpu({});
}

}  // namespace

void RegisterCastOps(OpRegistry& registry) {
  registry.Add("Cast")
      .SetStaticShape(CastShape)
      .SetKernel(CastKernel)
      .SetGradient(CastGradient)
      .SetGpu(kGpuElementwise);
  AddRounding<RoundToHalf>(registry, "_RoundToHalf");
  AddRounding<RoundToBFloat16>(registry, "_RoundToBFloat16");
}

}  // namespace tensorloom
