#include "runtime/passes/describe_fusion.h"

#include <algorithm>

#include "base/heap_sort.h"
#include "ops/linalg/einsum_equation.h"
#include "runtime/fused/stages.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

using fusion::Numbers;

bool IsProduct(const Step& step) { return IsAnyMatMul(step) || Is(step, "Einsum"); }

bool IsTerm(const Step* step) {
  return !IsProduct(*step) && !IsAnyConvolution(*step) && !IsView(*step);
}

fusion::Product DescribeProduct(const BoundOp& bound) {
  const auto flag = [&](std::string_view name) { return bound.attrs().GetBoolOr(name, false); };
  return {.transposes_left = flag("transpose_a") || flag("adj_x"),
          .transposes_right = flag("transpose_b") || flag("adj_y"),
          .depth_rank = DenseDepthRank(bound)};
}

fusion::Convolution DescribeConvolution(const Step& step) {
  const Attrs& given = step.bound->attrs();
  Attrs attrs = given.Pick({"dilations", "padding", "strides"});
  const bool is_3d = Is(step, "Conv3D");
  attrs.Set("data_format", is_3d ? "NDHWC" : "NHWC");
  attrs.Set("explicit_paddings", is_3d ? Dims() : given.GetInts("explicit_paddings"));
  return {Is(step, "DepthwiseConv2dNative"), std::move(attrs)};
}

class Describer {
 public:
  explicit Describer(Fusion& fusion) : fusion_(fusion), values_(fusion.num_inputs()) {
    for (size_t i = 0; i < values_.size(); ++i) values_[i] = i;
  }

  void AddSingle(const Step& step, size_t member) {
    Numbers operands;
    for (const size_t number : fusion_.members()[member].inputs)
      operands.push_back(values_[number]);
    if (IsView(step)) operands.resize(1);
    fusion::Stage& stage = AddStage(fusion_.program(), operands, step.bound->output_types()[0]);
    if (IsView(step)) {
      stage.kind = fusion::Kind::kView;
    } else if (Is(step, "Einsum") && DenseDepthRank(*step.bound) == 0) {
      stage.kind = fusion::Kind::kEinsum;
      stage.equation = step.bound->attrs().GetString("equation");
    } else if (IsProduct(step)) {
      stage.kind = fusion::Kind::kProduct;
      stage.product = DescribeProduct(*step.bound);
    } else {
      stage.kind = fusion::Kind::kConvolution;
      stage.convolution = DescribeConvolution(step);
    }
    FinishStage(member + 1);
  }

  void AddExpression(size_t begin, size_t end) {
    const auto members = std::span(fusion_.members()).subspan(begin, end - begin);
    const size_t first_own = values_.size();
    Numbers operands;
    for (const Fusion::Member& member : members) {
      for (const size_t number : member.inputs) {
        if (number < first_own && std::ranges::count(operands, values_[number]) == 0) {
          operands.push_back(values_[number]);
        }
      }
    }
    fusion::Stage& stage =
        AddStage(fusion_.program(), operands, members.back().bound->output_types()[0]);
    for (const Fusion::Member& member : members) {
      Numbers own;
      for (const size_t number : member.inputs) {
        own.push_back(number < first_own
                          ? std::ranges::find(operands, values_[number]) - operands.begin()
                          : operands.size() + number - first_own);
      }
      const OpEntry& op = member.bound->op();
      AddTerm(stage, op.name() == "BiasAdd" || op.name() == "Add" ? "AddV2" : op.name(), own,
              member.bound->output_types()[0]);
      if (op.signature().FindAttr("alpha") == nullptr) continue;
      stage.terms.back().alpha = member.bound->attrs().GetFloat("alpha");
    }
    FinishStage(end);
  }

 private:
  // The latest stage gives the value of the member before `end`.
  void FinishStage(size_t end) {
    values_.resize(fusion_.num_inputs() + end, fusion_.num_inputs() + fusion_.shape_sources.size());
    fusion_.shape_sources.push_back(static_cast<int>(end - 1));
  }

  Fusion& fusion_;
  // The program's number for each input and member.
  std::vector<uint32_t> values_;
};

}  // namespace

int DenseDepthRank(const BoundOp& bound) {
  if (bound.op().name() != "Einsum" || bound.num_inputs() != 2) return 0;
  EinsumEquation equation;
  try {
    equation = EinsumEquation::Parse(bound.attrs().GetString("equation"));
  } catch (const Error&) {
    // The step fails again if it is reached.
    return 0;
  }
  if (equation.inputs.size() != 2) return 0;
  const std::string& left = equation.inputs[0];
  const std::string& right = equation.inputs[1];
  if (right.find(kEllipsis) != std::string::npos) return 0;
  for (size_t rank = 1; rank <= left.size() && rank < right.size(); ++rank) {
    const std::string rows = left.substr(0, left.size() - rank);
    std::string labels = rows + right;
    HeapSort(labels);
    if (left.ends_with(right.substr(0, rank)) && equation.output == rows + right.substr(rank) &&
        std::ranges::adjacent_find(labels) == labels.end()) {
      return static_cast<int>(rank);
    }
  }
  return 0;
}

std::unique_ptr<Fusion> DescribeSteps(std::span<Step* const> steps) {
  auto fusion = std::make_unique<Fusion>(steps);
  Describer describer(*fusion);
  for (size_t begin = 0, end = 0; begin < steps.size(); begin = end) {
    const auto rest = steps.subspan(begin);
    end = begin + (std::ranges::find_if_not(rest, IsTerm) - rest.begin());
    if (end > begin) {
      describer.AddExpression(begin, end);
    } else {
      describer.AddSingle(*steps[begin], end++);
    }
  }
  return fusion;
}

void Fuse(Plan& plan, std::span<Step* const> steps, std::unique_ptr<Fusion> fusion,
          std::vector<bool>& removed) {
  for (const Step* step : steps) removed[step - plan.steps.data()] = step != steps.back();
  *steps.back() = Fusion::ToStep(std::move(fusion));
}

void FuseGroups(Plan& plan, const std::vector<Group>& groups) {
  std::vector<bool> removed(plan.steps.size());
  for (const Group& group : groups) {
    if (group.size() > 1) Fuse(plan, group, DescribeSteps(group), removed);
  }
  plan.RemoveSteps(removed);
}

}  // namespace tensorloom
