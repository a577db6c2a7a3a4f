// Picks the CPU's loop for a stage. What no fast loop suits runs on the kernels of single ops.
#include "base/inline_array.h"
#include "compute/row.h"
#include "framework/kernel_context.h"
#include "runtime/fused/cpu_loops.h"
#include "runtime/passes/plan_index.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

Tensor Call(const BoundOp& bound, std::span<Tensor> inputs) {
  Environment environment;
  Tensor output;
  RunKernel({bound, "", environment, inputs, {&output, 1}});
  return output;
}

class TermsLoop final : public Loop {
 public:
  TermsLoop(const ShapedProgram& shaped, int stage) : terms_(shaped, stage, 0) {}
  Tensor Run(const Values& values) override { return terms_.Run(values); }

 private:
  TermKernels terms_;
};

// A reduction, a product or a convolution, on operands that are cast to the stage's dtype.
class KernelLoop final : public Loop {
 public:
  KernelLoop(const ShapedProgram& shaped, int stage)
      : stage_(shaped.stage(stage)),
        dtype_(shaped.dtypes[shaped.ValueOf(stage)]),
        shape_(shaped.shapes[shaped.ValueOf(stage)]) {
    if (stage_.kind == fusion::Kind::kReduction) {
      bound_ = BindOp(stage_.reduction.op, {dtype_, DType::kInt64}, {{"keep_dims", true}});
    } else if (stage_.kind == fusion::Kind::kProduct) {
      bound_ = BindOp(
          "BatchMatMulV2", {dtype_, dtype_},
          {{"adj_x", stage_.product.transposes_left}, {"adj_y", stage_.product.transposes_right}});
    } else {
      const fusion::Convolution& convolution = stage_.convolution;
      bound_ = BindOp(convolution.is_depthwise ? "DepthwiseConv2dNative"
                      : shape_.rank() == 5     ? "Conv3D"
                                               : "Conv2D",
                      {dtype_, dtype_}, convolution.attrs);
    }
  }

  Tensor Run(const Values& values) override {
    Tensor inputs[] = {Cast(values[stage_.operands[0]], dtype_),
                       stage_.kind == fusion::Kind::kReduction
                           ? Tensor::Scalar<int64_t>(stage_.reduction.axis)
                           : Cast(values[stage_.operands[1]], dtype_)};
    if (const int depth_rank = stage_.product.depth_rank) {
      const int64_t depth = inputs[1].shape().Slice(0, depth_rank).num_elements();
      inputs[0] = inputs[0].Reshaped({inputs[0].shape().num_elements() / depth, depth});
      inputs[1] = inputs[1].Reshaped({depth, inputs[1].shape().num_elements() / depth});
    }
    return Call(*bound_, inputs).Reshaped(shape_);
  }

 private:
  const fusion::Stage& stage_;
  DType dtype_;
  const Shape& shape_;
  Ref<BoundOp> bound_;
};

}  // namespace

TermKernels::TermKernels(const ShapedProgram& shaped, int stage, int first)
    : shaped_(shaped), stage_(stage), first_(first) {
  DTypes types;
  for (const uint32_t operand : shaped.stage(stage).operands)
    types.push_back(shaped.dtypes[operand]);
  const std::vector<fusion::Term>& terms = shaped.stage(stage).terms;
  last_terms_.assign(types.size() + terms.size(), -1);
  for (int i = 0; i < std::ssize(terms); ++i) {
    const fusion::Term& term = terms[i];
    types.push_back(term.dtype);
    if (i < first) continue;
    DTypes operands;
    for (const uint32_t number : term.operands) {
      operands.push_back(types[number]);
      last_terms_[number] = i;
    }
    ops_.push_back(BindOp(term.op, operands, {{"alpha", term.alpha}, {"DstT", types.back()}}));
  }
}

Tensor TermKernels::Run(const Values& values, Tensor skipped) const {
  const fusion::Stage& stage = shaped_.stage(stage_);
  const int num_operands = static_cast<int>(stage.operands.size());
  InlineArray<Tensor, 8> storage(last_terms_.size());
  const std::span<Tensor> own = storage.span();
  for (int i = 0; i < num_operands; ++i) {
    if (last_terms_[i] >= 0) own[i] = values[stage.operands[i]];
  }
  for (int i = 0; i < num_operands; ++i) {
    const uint32_t value = stage.operands[i];
    if (own[i] && shaped_.IsDoneBy(value, stage_)) values[value].Reset();
  }
  if (first_ > 0) own[num_operands + first_ - 1] = std::move(skipped);
  for (int i = first_; i < std::ssize(stage.terms); ++i) {
    const auto& numbers = stage.terms[i].operands;
    InlineArray<Tensor, kMaxRowInputs> inputs(numbers.size());
    for (size_t j = 0; j < numbers.size(); ++j) inputs.span()[j] = own[numbers[j]];
    for (const uint32_t number : numbers) {
      if (last_terms_[number] == i) own[number].Reset();
    }
    own[num_operands + i] = Call(*ops_[i - first_], inputs.span());
  }
  return std::move(own.back());
}

std::unique_ptr<Loop> LowerForCpu(const ShapedProgram& shaped, int stage) {
  if (shaped.stage(stage).kind == fusion::Kind::kEinsum) return nullptr;
  for (const Lowering fast : {TryProductLoop, TryExpressionLoop, TryNormalizationLoop}) {
    if (std::unique_ptr<Loop> loop = fast(shaped, stage)) return loop;
  }
  if (shaped.stage(stage).kind == fusion::Kind::kExpression)
    return std::make_unique<TermsLoop>(shaped, stage);
  return std::make_unique<KernelLoop>(shaped, stage);
}

}  // namespace tensorloom
