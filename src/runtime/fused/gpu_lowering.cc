// Stages as commands for the GPU. A run of expressions and of reductions along rows is one tree.
#include "gpu/expression.h"
#include "gpu/rows.h"
#include "runtime/fused/gpu_loops.h"

namespace tensorloom {
namespace {

bool JoinsTree(const ShapedProgram& shaped, int index) {
  const fusion::Stage& stage = shaped.stage(index);
  if (stage.kind != fusion::Kind::kReduction) return stage.kind == fusion::Kind::kExpression;
  const int rank = shaped.shapes[stage.operands[0]].rank();
  return shaped.dtypes[shaped.ValueOf(index)] == DType::kFloat32 &&
         NormalizeAxis(stage.reduction.axis, rank) == rank - 1;
}

std::vector<gpu::Term> TermsOfStage(const fusion::Stage& stage) {
  gpu::Tree tree;
  if (stage.kind == fusion::Kind::kReduction) tree.Add(stage.reduction.op, {0});
  for (const fusion::Term& term : stage.terms) {
    Dims operands;
    for (const uint32_t operand : term.operands) operands.push_back(operand);
    tree.terms.push_back({term.op, std::move(operands), term.dtype, term.alpha});
  }
  return tree.terms;
}

// The tree's operands are all the values before its first stage, whether it needs them or not.
class TreeDispatch final : public Loop {
 public:
  TreeDispatch(const ShapedProgram& shaped, int first, int last)
      : num_operands_(shaped.ValueOf(first)), shape_(shaped.shapes[shaped.ValueOf(last)]) {
    num_stages = last + 1 - first;
    // The tree's number for each of the program's values.
    Dims numbers;
    for (uint32_t value = 0; value < num_operands_; ++value) numbers.push_back(value);
    for (int i = first; i <= last; ++i) {
      Dims own;
      for (const uint32_t operand : shaped.stage(i).operands) own.push_back(numbers[operand]);
      for (gpu::Term& term : TermsOfStage(shaped.stage(i))) {
        // A reduction's axis is no operand.
        if (gpu::ShortensRows(term.op)) term.operands.resize(1);
        for (int64_t& operand : term.operands) operand = own[operand];
        own.push_back(num_operands_ + std::ssize(terms_));
        terms_.push_back(term);
      }
      numbers.push_back(own.back());
    }
  }

  Tensor Run(const Values& values) override {
    gpu::Tree tree;
    for (uint32_t value = 0; value < num_operands_; ++value) tree.operands.push_back(values[value]);
    tree.terms = terms_;
    return gpu::Evaluate(tree, shape_);
  }

 private:
  uint32_t num_operands_;
  const Shape& shape_;
  std::vector<gpu::Term> terms_;
};

}  // namespace

std::unique_ptr<Loop> LowerForGpu(const ShapedProgram& shaped, int stage) {
  if (std::unique_ptr<Loop> loop = TryProductDispatch(shaped, stage)) return loop;
  // The longest run of which only the last value is needed afterwards.
  int last = -1;
  for (int i = stage, needed_until = 0; i < shaped.program.num_stages() && JoinsTree(shaped, i);
       ++i) {
    if (needed_until <= i) last = i;
    needed_until = std::max(needed_until, shaped.last_users[shaped.ValueOf(i)]);
  }
  return last < 0 ? nullptr : std::make_unique<TreeDispatch>(shaped, stage, last);
}

}  // namespace tensorloom
