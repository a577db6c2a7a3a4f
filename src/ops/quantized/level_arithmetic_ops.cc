// Element-wise arithmetic and pooling of 8-bit tensors.
#include "compute/int8/arithmetic.h"
#include "compute/strided_copy.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/array/strided_read.h"
#include "ops/nn/pool_geometry.h"
#include "ops/quantized/quantization.h"

namespace tensorloom {
namespace {

struct Binary {
  explicit Binary(const Attrs& attrs)
      : operation(attrs.GetString("operation")),
        x(attrs, "x"),
        y(attrs, "y"),
        output(attrs, "output") {}

  std::string_view operation;
  Quantization x;
  Quantization y;
  Quantization output;
};

void BinaryShape(ShapeContext& c) {
  c.State<Binary>();
  BroadcastShape(c);
}

Tensor Broadcast(const Tensor& input, const Shape& shape) {
  return ReadStrided(input, 0, shape.dims(), BroadcastStrides(input.shape(), shape.rank()), shape);
}

void BinaryKernel(KernelContext& c) {
  const auto& op = c.State<Binary>();
  Tensor& result = c.AllocateOver(0, {0, 1});
  if (result.empty()) return;
  uint8_t* to = result.mutable_data<uint8_t>();
  const Tensor xs = Broadcast(c.input(0), result.shape()),
               ys = Broadcast(c.input(1), result.shape());
  const ScaledLevels x = {xs.data<uint8_t>(), op.x.levels, op.x.scale / op.output.scale};
  ScaledLevels y = {ys.data<uint8_t>(), op.y.levels, op.y.scale};
  if (op.operation == "Mul") return MultiplyLevels(x, y, result.size(), op.output.levels, to);
  y.factor /= op.operation == "Sub" ? -op.output.scale : op.output.scale;
  AddLevels(x, y, result.size(), op.output.levels, to);
}

struct Pool {
  explicit Pool(const Attrs& attrs)
      : kind(attrs.GetString("operation") == "Max" ? PoolKind::kMax : PoolKind::kAverage),
        input(attrs, "input"),
        output(attrs, "output"),
        factor(input.scale / output.scale) {
    if (!attrs.GetInts("ksize").empty()) {
      geometry.emplace(attrs);
      TL_REQUIRE(!geometry->pools_channels(), "ksize must be 1 for the channels");
    }
    if (factor != 1 || input.levels.zero_point != output.levels.zero_point) return;
    // Counted from the stored level 0, and a hair larger, a half rounds away from that level.
    input.levels.zero_point = output.levels.zero_point = input.levels.LevelOf(0);
    factor += 0x1p-21F;
  }

  PoolKind kind;
  Quantization input;
  Quantization output;
  float factor;
  // None for the whole image.
  std::optional<PoolGeometry> geometry;
};

void PoolShape(ShapeContext& c) {
  const auto& geometry = c.State<Pool>().geometry;
  const Shape input = c.InputWithRank(0, 4);
  TL_REQUIRE(geometry || input.Slice(1, 3).num_elements() != 0, "The images of ", input,
             " have no pixels to pool");
  c.SetOutput(0, geometry ? geometry->OutputShape(input) : input.WithDim(1, 1).WithDim(2, 1));
}

void PoolKernel(KernelContext& c) {
  Tensor& result = c.Allocate(0);
  if (result.empty()) return;
  const auto& pool = c.State<Pool>();
  const Tensor& input = c.input(0);
  const auto pixels = static_cast<size_t>(input.dim(1) * input.dim(2));
  Window window = {static_cast<size_t>(input.dim(0)), {}};
  if (pool.geometry) {
    window = pool.geometry->Resolve(input.shape());
  } else {
    for (const int i : {1, 2})
      window.axes[i].input = window.axes[i].taps = static_cast<int>(input.dim(i));
  }
  const uint64_t taps = uint64_t{1} * window.axes[1].taps * window.axes[2].taps;
  if (pool.kind == PoolKind::kAverage && std::min<uint64_t>(taps, pixels) > kMaxAveragedLevels) {
    Fail(Code::kUnimplemented, "An average of over ", kMaxAveragedLevels,
         " levels is not supported");
  }
  PoolLevels(pool.kind, window, static_cast<size_t>(input.dim(3)),
             {input.data<uint8_t>(), pool.input.levels, pool.factor}, pool.output.levels,
             result.mutable_data<uint8_t>());
}

}  // namespace

void RegisterLevelArithmeticOps(OpRegistry& registry) {
  registry.Add("_Int8Binary").SetShape(BinaryShape).SetKernel(BinaryKernel);
  registry.Add("_Int8Pool").SetShape(PoolShape).SetKernel(PoolKernel);
}

}  // namespace tensorloom
