// A product whose bias, residual and activation are applied as its sums leave the registers.
#include <algorithm>
#include <optional>
#include <utility>

#include "ops/nn/convolution_geometry.h"
#include "ops/nn/tensor_math.h"
#include "runtime/fused/cpu_loops.h"

namespace tensorloom {
namespace {

constexpr uint32_t kAbsent = UINT32_MAX;

// Whether broadcasting repeats all of `operand`, in order, along the leading axes of `result`.
bool RepeatsAlong(const Shape& operand, const Shape& result) {
  if (operand.rank() > result.rank()) return false;
  const int64_t* end = operand.dims().end();
  const int64_t* first =
      std::find_if(operand.dims().begin(), end, [](int64_t n) { return n != 1; });
  return std::equal(first, end, result.dims().end() - (end - first));
}

// 0 unless the stage is one product of two matrices, or a convolution.
int64_t CountColumns(const ShapedProgram& shaped, int stage) {
  const fusion::Stage& head = shaped.stage(stage);
  const Shape& left = shaped.shapes[head.operands[0]];
  const Shape& right = shaped.shapes[head.operands[1]];
  if (const int depth_rank = head.product.depth_rank) {
    return right.Slice(depth_rank).num_elements();
  }
  const auto is_single = [](const Shape& x) { return x.num_elements() == x.dim(-1) * x.dim(-2); };
  const bool fits = head.kind == fusion::Kind::kConvolution ||
                    (is_single(right) && (!head.product.transposes_left || is_single(left)));
  return fits ? shaped.shapes[shaped.ValueOf(stage)].dim(-1) : 0;
}

Activation ActivationOf(std::string_view op) {
  if (op == "Relu") return Activation::kRelu;
  if (op == "Relu6") return Activation::kRelu6;
  if (op == "LeakyRelu") return Activation::kLeakyRelu;
  return op == "Prelu" ? Activation::kPrelu : Activation::kNone;
}

class ProductLoop final : public Loop {
 public:
  ProductLoop(const ShapedProgram& shaped, int stage, int64_t columns)
      : shaped_(shaped),
        head_(shaped.stage(stage)),
        columns_(columns),
        last_(stage),
        shape_(shaped.shapes[shaped.ValueOf(stage)]) {
    while (!rest_ && last_ + 1 < shaped.program.num_stages() && AbsorbStage(last_ + 1)) ++last_;
    num_stages = last_ - stage + 1;
    // A residual that nothing else needs is in cache already.
    may_overwrite_addend_ = addend_ != kAbsent && !rest_ && shaped.IsDoneBy(addend_, last_) &&
                            addend_ != bias_ && addend_ != slopes_ &&
                            std::ranges::count(head_.operands, addend_) == 0;
    if (head_.kind != fusion::Kind::kConvolution) return;
    const ConvolutionGeometry geometry(head_.convolution.attrs);
    const Shape& input = shaped.shapes[head_.operands[0]];
    const Shape& filter = shaped.shapes[head_.operands[1]];
    const bool is_depthwise = head_.convolution.is_depthwise;
    window_ = geometry.WindowOf(input, filter);
    channels_ = geometry.ChannelsOf(is_depthwise ? FilterKind::kDepthwise : FilterKind::kGrouped,
                                    input, filter);
  }

  Tensor Run(const Values& values) override {
    const auto data = [&](uint32_t value) {
      return value == kAbsent ? nullptr : values[value].data<float>();
    };
    const Epilogue epilogue = {data(bias_), data(addend_), activation_, leak_, data(slopes_)};
    const Tensor& left = values[head_.operands[0]];
    const Tensor& right = values[head_.operands[1]];
    Tensor result = may_overwrite_addend_ && values[addend_].is_exclusive()
                        ? values[addend_].View(0, shape_)
                        : Tensor(DType::kFloat32, shape_);
    if (window_) {
      ConvolveFloats(*window_, channels_, left, right, epilogue, result);
    } else {
      Tensor matrix = result.View(0, {static_cast<int64_t>(result.size()) / columns_, columns_});
      MultiplyByWeights(left, head_.product.transposes_left, right, head_.product.transposes_right,
                        epilogue, matrix);
    }
    return rest_ ? rest_->Run(values, std::move(result)) : result;
  }

 private:
  // Returns whether this loop can run that stage too.
  bool AbsorbStage(int index) {
    const fusion::Stage& stage = shaped_.stage(index);
    const uint32_t sums = shaped_.ValueOf(index - 1);
    const auto found = std::ranges::find(stage.operands, sums);
    if (found == stage.operands.end() || !shaped_.IsDoneBy(sums, index)) return false;
    if (stage.kind == fusion::Kind::kView) {
      // It does not look at the elements, so it can be taken before they are computed.
      shape_ = shaped_.shapes[shaped_.ValueOf(index)];
      return true;
    }
    const auto& terms = stage.terms;
    auto latest = static_cast<uint32_t>(found - stage.operands.begin());
    int done = 0;
    for (; done < std::ssize(terms); latest = stage.operands.size() + done++) {
      const auto uses_latest = [&](const fusion::Term& term) {
        return std::ranges::count(term.operands, latest) > 0;
      };
      if (std::any_of(terms.begin() + done + 1, terms.end(), uses_latest) ||
          !AbsorbTerm(stage, terms[done], latest)) {
        break;
      }
    }
    if (done > 0 && done < std::ssize(terms)) rest_.emplace(shaped_, index, done);
    return done > 0;
  }

  // Returns whether the epilogue can do the work of a term that takes the value `latest`.
  bool AbsorbTerm(const fusion::Stage& stage, const fusion::Term& term, uint32_t latest) {
    if (activation_ != Activation::kNone || std::ranges::count(term.operands, latest) != 1) {
      return false;
    }
    const Activation activation = ActivationOf(term.op);
    if (term.operands.size() == 1) {
      activation_ = activation;
      leak_ = term.alpha;
      return activation != Activation::kNone;
    }
    const bool is_first = term.operands[0] == latest;
    const uint32_t other = term.operands[is_first ? 1 : 0];
    if (other >= stage.operands.size()) return false;
    const uint32_t value = stage.operands[other];
    const Shape& operand = shaped_.shapes[value];
    const bool is_per_column = operand.num_elements() == columns_ && RepeatsAlong(operand, shape_);
    if (activation == Activation::kPrelu && is_first && is_per_column) {
      activation_ = activation;
      slopes_ = value;
      return true;
    }
    const bool adds = term.op == "AddV2" || (term.op == "_ApplyScales" && operand.rank() == 1);
    // The epilogue adds its bias first, and a sum in another order loses what the addend cancels.
    if (!adds || addend_ != kAbsent) return false;
    if (is_per_column && bias_ == kAbsent) {
      bias_ = value;
    } else if (operand == shape_) {
      addend_ = value;
    } else {
      return false;
    }
    return true;
  }

  const ShapedProgram& shaped_;
  const fusion::Stage& head_;
  int64_t columns_;
  // The last stage taken in, and the shape of the sums by then.
  int last_;
  Shape shape_;
  // Numbers of values.
  uint32_t bias_ = kAbsent;
  uint32_t addend_ = kAbsent;
  uint32_t slopes_ = kAbsent;
  bool may_overwrite_addend_ = false;
  Activation activation_ = Activation::kNone;
  float leak_ = 0;
  // The terms of the last stage that the epilogue cannot do.
  std::optional<TermKernels> rest_;
  std::optional<Window> window_;
  ChannelGroups channels_{};
};

}  // namespace

std::unique_ptr<Loop> TryProductLoop(const ShapedProgram& shaped, int stage) {
  const fusion::Stage& head = shaped.stage(stage);
  const auto is_float = [&](uint32_t value) { return shaped.dtypes[value] == DType::kFloat32; };
  if (!(head.kind == fusion::Kind::kProduct || head.kind == fusion::Kind::kConvolution) ||
      !is_float(shaped.ValueOf(stage)) || !std::ranges::all_of(head.operands, is_float)) {
    return nullptr;
  }
  const int64_t columns = CountColumns(shaped, stage);
  return columns > 0 ? std::make_unique<ProductLoop>(shaped, stage, columns) : nullptr;
}

}  // namespace tensorloom
