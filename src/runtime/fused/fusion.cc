#include "runtime/fused/fusion.h"

#include <algorithm>
#include <map>

#include "framework/shape_context.h"
#include "gpu/placed.h"
#include "gpu/rows.h"
#include "runtime/fused/lowered_program.h"

namespace tensorloom {
namespace {

struct FusionState {
  explicit FusionState(const Attrs& /*attrs*/) {}
  std::unique_ptr<Fusion> fusion;
};

// Such as "Conv2D+BiasAdd+Relu", for profiles.
std::string Label(std::span<const Fusion::Member> members) {
  constexpr size_t kMaxNamed = 4;
  std::vector<std::string_view> ops;
  for (const Fusion::Member& member : members) {
    const OpEntry& op = member.bound->op();
    if (op.kernel != ReshapeKernel && op.name() != "Transpose") ops.push_back(op.name());
  }
  if (ops.size() <= kMaxNamed) return StrJoin(ops, "+");
  return StrCat(ops[0], "+", ops[1], "+...+", ops.back());
}

// These entries are in no registry, so no graph can hold one.
const OpEntry& EntryFor(std::string label, KernelFunction kernel) {
  static auto* const entries = new std::map<std::string, std::unique_ptr<OpEntry>>();
  auto& [name, entry] = *entries->try_emplace(std::move(label)).first;
  if (!entry) {
    entry = std::make_unique<OpEntry>(name, std::string_view());
    // Its site is that of its members, so they have all been accepted.
    entry->SetKernel(kernel).SetGpu(
        {.kind = GpuKernel::Kind::kComputes, .accepts = [](const BoundOp&) { return true; }});
  }
  return *entry;
}

// Passes choose these members by declared ranks, which a run may prove wrong.
bool IsAsPlanned(std::string_view op, std::span<const TensorInfo* const> operands) {
  const int rank = operands[0]->shape.rank();
  if (op == "Select") return rank != 1;
  return !gpu::ShortensRows(op) || NormalizeAxis(operands[1]->value.ToInts()[0], rank) == rank - 1;
}

// Of the inputs and then of each member's output. Empty if a member refuses its inputs or is not as
// planned, or if any of them has no elements.
std::vector<TensorInfo> InferMembers(const Fusion& fusion, std::span<const Tensor> inputs) {
  const std::vector<Fusion::Member>& members = fusion.members();
  std::vector<TensorInfo> infos(inputs.size() + members.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    infos[i].shape = inputs[i].shape();
    if (fusion.IsParameter(i)) {
      infos[i].value = inputs[i];
    } else if (inputs[i].empty()) {
      return {};
    }
  }
  try {
    for (size_t i = 0; i < members.size(); ++i) {
      const BoundOp& bound = *members[i].bound;
      TensorInfo& output = infos[inputs.size() + i];
      SmallVector<const TensorInfo*, 3> operands;
      for (const size_t number : members[i].inputs) operands.push_back(&infos[number]);
      ShapeContext context(bound, operands, {&output, 1});
      bound.op().shape(context);
      if (!IsAsPlanned(bound.op().name(), operands)) return {};
      if (CheckedTensorSize(bound.output_types()[0], output.shape) == 0) return {};
    }
  } catch (const Error&) {
    return {};
  }
  return infos;
}

}  // namespace

Fusion::Fusion(std::span<Step* const> steps) : program_(std::make_unique<fusion::Program>()) {
  std::vector<Slot> made;
  step_.site = Site::kAnywhere;
  for (const Step* step : steps) {
    for (size_t i = 0; i < step->inputs.size(); ++i) {
      const Slot slot = step->inputs[i];
      if (std::ranges::count(made, slot) + std::ranges::count(step_.inputs, slot) > 0) continue;
      step_.inputs.push_back(slot);
      input_types_.push_back(step->bound->input_types()[i]);
    }
    made.push_back(step->outputs[0]);
    step_.is_required |= step->is_required;
    if (step->site != Site::kAnywhere) step_.site = step->site;
  }
  step_.name = steps.back()->name;
  step_.outputs = {made.back()};
  made.insert(made.begin(), step_.inputs.begin(), step_.inputs.end());
  is_parameter_.resize(made.size(), false);
  for (const Step* step : steps) {
    const GpuKernel& gpu = step->bound->op().gpu;
    Member& member = members_.emplace_back(Member{step->bound, step->name, {}});
    for (size_t i = 0; i < step->inputs.size(); ++i) {
      member.inputs.push_back(std::ranges::find(made, step->inputs[i]) - made.begin());
      is_parameter_[member.inputs.back()] |=
          IsIndex(step->bound->input_types()[i]) &&
          (!gpu.dispatches() || gpu.needs_on_host(i, step->inputs.size()));
    }
  }
}

Fusion::~Fusion() = default;

Step Fusion::ToStep(std::unique_ptr<Fusion> fusion) {
  Step step = fusion->step_;
  step.bound =
      MakeRef<BoundOp>(EntryFor(Label(fusion->members_), Kernel), Attrs(), fusion->input_types_,
                       fusion->members_.back().bound->output_types());
  step.bound->State<FusionState>().fusion = std::move(fusion);
  return step;
}

const Fusion* Fusion::Of(const BoundOp& bound) {
  return bound.op().kernel == Kernel ? bound.State<FusionState>().fusion.get() : nullptr;
}

uint32_t Fusion::NumberOf(Slot slot) const {
  return std::ranges::find(step_.inputs, slot) - step_.inputs.begin();
}

void Fusion::Kernel(KernelContext& c) {
  Fusion& fusion = *c.State<FusionState>().fusion;
  // The caller's tensors, which a kernel may take over.
  const std::span inputs(const_cast<Tensor*>(c.inputs().data()), c.inputs().size());
  try {
    if (!fusion.IsLoweredFor(inputs)) fusion.Lower(inputs);
    if (fusion.lowered_) return c.SetOutput(0, fusion.lowered_->Run(inputs));
    if (fusion.member_loop_) return c.SetOutput(0, fusion.member_loop_->Run({inputs, {}}));
  } catch (const std::exception&) {
    RethrowFromNode(c.op_name(), c.node_name());
  }
  c.SetOutput(0, fusion.RunMembers(inputs, c.environment()));
}

bool Fusion::IsLoweredFor(std::span<const Tensor> inputs) const {
  if (lowered_for_.empty() || is_lowered_for_gpu_ != IsPlacedOnGpu()) return false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].shape() != lowered_for_[i].shape) return false;
    if (IsParameter(i) && inputs[i].ToInts() != lowered_for_[i].parameter) return false;
  }
  return true;
}

void Fusion::Lower(std::span<const Tensor> inputs) {
  lowered_for_.clear();
  lowered_.reset();
  member_loop_.reset();
  const std::vector<TensorInfo> infos = InferMembers(*this, inputs);
  std::vector<Input> seen;
  std::vector<Shape> shapes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    seen.push_back({inputs[i].shape(), IsParameter(i) ? inputs[i].ToInts() : Dims()});
    shapes.push_back(inputs[i].shape());
  }
  if (!infos.empty() && member_lowering != nullptr) {
    member_loop_ = member_lowering(*this, infos);
  } else if (!infos.empty()) {
    for (const int member : shape_sources) {
      shapes.push_back(member == kOwnShape ? Shape::Unknown()
                                           : infos[inputs.size() + member].shape);
    }
    lowered_ = LoweredProgram::Make(*program_, input_types_, std::move(shapes),
                                    IsPlacedOnGpu() ? LowerForGpu : LowerForCpu);
  }
  is_lowered_for_gpu_ = IsPlacedOnGpu();
  lowered_for_ = std::move(seen);
}

Tensor Fusion::RunMembers(std::span<Tensor> inputs, Environment& environment) const {
  std::vector<Tensor> outputs(members_.size());
  const Values values(inputs, outputs);
  for (size_t i = 0; i < members_.size(); ++i) {
    const auto& [bound, name, numbers] = members_[i];
    std::vector<Tensor> operands;
    for (const size_t number : numbers) operands.push_back(values[number]);
    const OpEntry& op = bound->op();
    RunKernel({*bound, name, environment, operands, {&outputs[i], 1}},
              IsPlacedOnGpu() && op.gpu.run != nullptr ? op.gpu.run : op.kernel);
  }
  return std::move(outputs.back());
}

}  // namespace tensorloom
