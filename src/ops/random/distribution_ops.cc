// Tensors of uniform and normal values, stateful and stateless, from the same bits as TensorFlow's.
#include <cmath>
#include <numbers>

#include "compute/simd.h"
#include "framework/common_effects.h"
#include "ops/random/seeding.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

void DistributionShape(ShapeContext& c) {
  c.InputWithRank(0, 1);
  CheckSeedInputs(c, 1);
  c.SetOutput(0, c.ShapeValue(0));
}

Philox OutputGenerator(const KernelContext& c, const Tensor& output) {
  return GeneratorFor(c, 1, output.size() * kBlocksReservedPerValue);
}

// Fills a tensor of 4- or 8-byte elements with the generator's words, in order.
void FillWithBits(Philox generator, Tensor& tensor) {
  const size_t blocks = tensor.size_in_bytes() / sizeof(Philox::Block);
  const size_t rest = tensor.size_in_bytes() % sizeof(Philox::Block);
  auto* words = tensor.mutable_data<uint32_t>();
  generator.NextBlocks(blocks, words);
  if (rest > 0) std::memcpy(words + blocks * 4, generator.Next().data(), rest);
}

// Half types are made as float32.
Tensor WideOutput(const KernelContext& c) {
  return {IsHalf(c.output_type(0)) ? DType::kFloat32 : c.output_type(0), c.output_shape(0)};
}

int MantissaBits(DType dtype) {
  if (dtype == DType::kFloat16) return 10;
  return dtype == DType::kBFloat16 ? 7 : 23;
}

// Each word becomes a float in [0, 1) that is exact in `dtype`.
void WordsToUnitFloats(DType dtype, std::span<float> values) {
  const int shift = MantissaBits(DType::kFloat32) - MantissaBits(dtype);
  size_t i = 0;
  for (; i + simd::kLanes <= values.size(); i += simd::kLanes) {
    const simd::I32x4 mantissa = (simd::AsInt(simd::Load(&values[i])) << shift) & 0x7FFFFF;
    simd::Store(&values[i], simd::AsFloat(mantissa | 0x3F800000) - 1.0F);
  }
  for (; i < values.size(); ++i) values[i] = UnitFloat(std::bit_cast<uint32_t>(values[i]) << shift);
}

void UniformKernel(KernelContext& c) {
  Tensor output = WideOutput(c);
  const Philox generator = OutputGenerator(c, output);
  if (output.dtype() == DType::kFloat32) {
    FillWithBits(generator, output);
    WordsToUnitFloats(c.output_type(0), output.mutable_values<float>());
  } else {
    RandomStream stream(generator);
    for (double& value : output.mutable_values<double>()) value = stream.NextDouble();
  }
  c.SetOutput(0, Cast(output, c.output_type(0)));
}

void FullIntKernel(KernelContext& c) {
  Tensor& output = c.Allocate(0);
  FillWithBits(OutputGenerator(c, output), output);
}

// minval and maxval are the last two inputs.
void UniformIntShape(ShapeContext& c) {
  DistributionShape(c);
  c.RequireScalar(c.num_inputs() - 2);
  c.RequireScalar(c.num_inputs() - 1);
}

void UniformIntKernel(KernelContext& c) {
  Tensor& output = c.Allocate(0);
  if (output.empty()) return;
  Dispatch(kIndices + kWideUnsigned, output.dtype(), [&]<class T>() {
    using Bits = std::make_unsigned_t<T>;
    const T low = *c.input(c.num_inputs() - 2).data<T>();
    const T high = *c.input(c.num_inputs() - 1).data<T>();
    TL_REQUIRE(low < high, "minval must be less than maxval, but ", low, " >= ", high);
    FillWithBits(OutputGenerator(c, output), output);
    const Bits range = static_cast<Bits>(high) - static_cast<Bits>(low);
    for (Bits& value : output.mutable_values<Bits>()) {
      value = static_cast<Bits>(low) + value % range;
    }
  });
}

// Two standard normal values, by the Box-Muller transform.
template <class T>
std::array<T, 2> NextNormalPair(RandomStream& stream) {
  const auto next = [&]() -> T {
    return std::is_same_v<T, float> ? stream.NextFloat() : stream.NextDouble();
  };
  const T radius = std::sqrt(-2 * std::log(std::max(next(), static_cast<T>(1e-7))));
  const auto angle = static_cast<T>(2 * std::numbers::pi * next());
  return {std::sin(angle) * radius, std::cos(angle) * radius};
}

// Values of magnitude `limit` or more are passed over.
template <class T>
void FillNormal(const Philox& generator, T limit, std::span<T> values) {
  RandomStream stream(generator);
  for (size_t filled = 0; filled < values.size();) {
    for (const T value : NextNormalPair<T>(stream)) {
      if (filled < values.size() && std::abs(value) < limit) values[filled++] = value;
    }
  }
}

template <class T>
void FillTruncatedNormal(Philox generator, std::span<T> values) {
  // Each group of values draws from its own stretch of the stream.
  constexpr size_t kGroup = sizeof(Philox::Block) / sizeof(T);
  for (size_t i = 0; i < values.size(); i += kGroup) {
    FillNormal<T>(generator, 2, values.subspan(i, std::min(kGroup, values.size() - i)));
    generator.Skip(kGroup * kBlocksReservedPerValue / 4);
  }
}

void NormalKernel(KernelContext& c) {
  Tensor output = WideOutput(c);
  const Philox generator = OutputGenerator(c, output);
  Dispatch(kFloats, output.dtype(), [&]<class T>() {
    if (c.op_name().find("Truncated") == std::string_view::npos) {
      FillNormal<T>(generator, INFINITY, output.mutable_values<T>());
    } else {
      FillTruncatedNormal(generator, output.mutable_values<T>());
    }
  });
  c.SetOutput(0, Cast(output, c.output_type(0)));
}

void KeyCounterShape(ShapeContext& c) {
  CheckSeedInputs(c, 0);
  c.SetOutput(0, {1});
  c.SetOutput(1, {2});
  if (c.num_outputs() == 3) c.SetOutput(2, {});
}

void KeyCounterKernel(KernelContext& c) {
  const Philox generator = GeneratorFor(c, 0, 0);
  *c.Allocate(0).mutable_data<uint64_t>() = generator.key();
  auto* counter = c.Allocate(1).mutable_data<uint64_t>();
  counter[0] = generator.counter_low();
  counter[1] = generator.counter_high();
  if (c.num_outputs() == 3) c.SetOutput(2, Tensor::Scalar(kPhiloxAlgorithm));
}

void AlgorithmKernel(KernelContext& c) { c.SetOutput(0, Tensor::Scalar(kPhiloxAlgorithm)); }

}  // namespace

void RegisterDistributionOps(OpRegistry& registry) {
  const auto add = [&](std::initializer_list<const char*> names, ShapeFunction shape,
                       KernelFunction kernel, const Effects& effects = {}) {
    for (const char* name : names) {
      registry.Add(name).SetShape(shape).SetKernel(kernel).SetNotDifferentiable().SetEffects(
          effects);
    }
  };
  add({"RandomUniform"}, DistributionShape, UniformKernel, kRandom);
  add({"RandomUniformInt"}, UniformIntShape, UniformIntKernel, kRandom);
  add({"RandomStandardNormal", "TruncatedNormal"}, DistributionShape, NormalKernel, kRandom);
  if (kLite) return;
  add({"StatelessRandomUniform", "StatelessRandomUniformV2"}, DistributionShape, UniformKernel);
  add({"StatelessRandomUniformInt", "StatelessRandomUniformIntV2"}, UniformIntShape,
      UniformIntKernel);
  add({"StatelessRandomUniformFullInt", "StatelessRandomUniformFullIntV2"}, DistributionShape,
      FullIntKernel);
  add({"StatelessRandomNormal", "StatelessRandomNormalV2", "StatelessTruncatedNormal",
       "StatelessTruncatedNormalV2"},
      DistributionShape, NormalKernel);
  add({"StatelessRandomGetKeyCounter", "StatelessRandomGetKeyCounterAlg"}, KeyCounterShape,
      KeyCounterKernel);
  add({"StatelessRandomGetAlg"}, ScalarShape, AlgorithmKernel, kNoAccess);
}

}  // namespace tensorloom
