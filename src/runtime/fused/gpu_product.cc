// A product or a convolution as one dispatch, with what follows it applied to its sums.
#include <algorithm>

#include "gpu/convolution.h"
#include "gpu/product.h"
#include "ops/linalg/einsum_gpu.h"
#include "ops/linalg/matmul_gpu.h"
#include "ops/nn/channel_scale_gpu.h"
#include "ops/nn/convolution_gpu.h"
#include "runtime/fused/cpu_loops.h"
#include "runtime/fused/gpu_loops.h"

namespace tensorloom {
namespace {

// Whether the stage gives one element for each of the stage before, which nothing else needs.
bool Continues(const ShapedProgram& shaped, int index) {
  const fusion::Stage& stage = shaped.stage(index);
  const uint32_t sums = shaped.ValueOf(index - 1);
  return (stage.kind == fusion::Kind::kView || stage.kind == fusion::Kind::kExpression) &&
         shaped.IsDoneBy(sums, index) && IsGpuFloat(shaped.dtypes[sums + 1]) &&
         std::ranges::count(stage.operands, sums) > 0 &&
         shaped.shapes[sums + 1].num_elements() == shaped.shapes[sums].num_elements();
}

class ProductDispatch final : public Loop {
 public:
  ProductDispatch(const ShapedProgram& shaped, int stage) : shaped_(shaped), first_(stage) {
    while (stage + num_stages < shaped.program.num_stages() &&
           Continues(shaped, stage + num_stages)) {
      ++num_stages;
    }
  }

  Tensor Run(const Values& values) override {
    const int end = first_ + num_stages;
    std::vector<gpu::EpilogueStage> epilogue;
    for (int i = first_ + 1; i < end; ++i) {
      if (shaped_.stage(i).kind != fusion::Kind::kView)
        AddTerms(i, values, epilogue.emplace_back(ShapeOf(i)));
    }
    const fusion::Stage& head = shaped_.stage(first_);
    return Multiply(head, values[head.operands[0]], values[head.operands[1]], epilogue)
        .Reshaped(ShapeOf(end - 1));
  }

 private:
  const Shape& ShapeOf(int stage) const { return shaped_.shapes[shaped_.ValueOf(stage)]; }

  void AddTerms(int index, const Values& values, gpu::EpilogueStage& to) const {
    const fusion::Stage& stage = shaped_.stage(index);
    const uint32_t before = shaped_.ValueOf(index - 1);
    int64_t sums = gpu::EpilogueStage::kSums;
    // They are rounded as if they had been stored.
    if (shaped_.dtypes[before] != DType::kFloat32)
      sums = to.Apply("Cast", {sums}, shaped_.dtypes[before]);
    // Those that `to` has for the expression's values. An operand is taken when a term needs it.
    constexpr int64_t kUntaken = INT64_MAX;
    Dims numbers;
    for (const uint32_t value : stage.operands) {
      numbers.push_back(value == before ? sums : kUntaken);
    }
    const auto operand = [&](uint32_t number) -> const Tensor& {
      return values[stage.operands[number]];
    };
    const auto take = [&](uint32_t number) {
      if (numbers[number] == kUntaken) numbers[number] = to.Take(operand(number));
      return numbers[number];
    };
    for (const fusion::Term& term : stage.terms) {
      if (term.op == "_ApplyScales") {
        numbers.push_back(AddScaleTerms(to, take(term.operands[0]), operand(term.operands[1])));
        continue;
      }
      Dims operands;
      for (const uint32_t number : term.operands) operands.push_back(take(number));
      numbers.push_back(to.Apply(term.op, std::move(operands), term.dtype, term.alpha));
    }
  }

  Tensor Multiply(const fusion::Stage& head, const Tensor& left, const Tensor& right,
                  gpu::Epilogue epilogue) const {
    const Shape& shape = ShapeOf(first_);
    if (head.kind == fusion::Kind::kEinsum)
      return EinsumOnGpu(head.equation, {{left, right}}, epilogue);
    if (head.kind == fusion::Kind::kConvolution) {
      const fusion::Convolution& convolution = head.convolution;
      const FilterKind kind =
          convolution.is_depthwise ? FilterKind::kDepthwise : FilterKind::kGrouped;
      return ConvolutionForGpu(ConvolutionGeometry(convolution.attrs), kind, left.shape(),
                               right.shape(), shape)
          .Forward(left, right, shape, epilogue);
    }
    const fusion::Product& product = head.product;
    if (product.depth_rank == 0) {
      return gpu::MatMul(left, product.transposes_left, right, product.transposes_right, shape,
                         epilogue);
    }
    const int64_t depth = right.shape().Slice(0, product.depth_rank).num_elements();
    const int64_t rows = static_cast<int64_t>(left.size()) / depth;
    const int64_t columns = static_cast<int64_t>(right.size()) / depth;
    return gpu::MatMul(left.Reshaped({rows, depth}), false, right.Reshaped({depth, columns}), false,
                       {rows, columns}, epilogue);
  }

  const ShapedProgram& shaped_;
  int first_;
};

}  // namespace

std::unique_ptr<Loop> TryProductDispatch(const ShapedProgram& shaped, int stage) {
  const fusion::Stage& head = shaped.stage(stage);
  if (!(head.kind == fusion::Kind::kProduct || head.kind == fusion::Kind::kConvolution ||
        head.kind == fusion::Kind::kEinsum))
    return nullptr;
  const DType dtype = shaped.dtypes[shaped.ValueOf(stage)];
  const auto is_same = [&](uint32_t value) { return shaped.dtypes[value] == dtype; };
  if (!IsGpuFloat(dtype) || !std::ranges::all_of(head.operands, is_same)) return nullptr;
  auto dispatch = std::make_unique<ProductDispatch>(shaped, stage);
  // Only this loop has terms for _ApplyScales.
  for (int i = stage + dispatch->num_stages; i < shaped.program.num_stages(); ++i) {
    for (const fusion::Term& term : shaped.stage(i).terms) {
      if (term.op == "_ApplyScales") return nullptr;
    }
  }
  return dispatch;
}

}  // namespace tensorloom
