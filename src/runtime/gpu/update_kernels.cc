// Scatters, segment sums and optimizer updates on the GPU.
#include "gpu/arithmetic.h"
#include "gpu/indexing.h"
#include "gpu/placed.h"
#include "ops/state/variable_access.h"
#include "runtime/gpu/kernel_table.h"

namespace tensorloom {
namespace {

using gpu::Indices;

bool HasRule(std::string_view rule, DType dtype) { return gpu::CanUpdate(rule, dtype); }

// The rule that a scatter op's name ends in.
std::string_view ScatterRule(std::string_view op) {
  for (const std::string_view rule : {"Update", "Sub", "Mul", "Min", "Max"}) {
    if (op.ends_with(rule)) return rule;
  }
  return "Add";
}

bool CanScatter(const BoundOp& bound) {
  const DType dtype = bound.attrs().GetType(bound.attrs().Has("dtype") ? "dtype" : "T");
  return HasRule(ScatterRule(bound.op().name()), dtype) &&
         bound.attrs().GetStringOr("bad_indices_policy", "") != "IGNORE";
}

void AccumulateKernel(KernelContext& c) {
  Tensor& target = VariableInput(c).Mutate(c.input(1).dtype());
  gpu::ApplyDense(
      {c.op_name() == "AssignAddVariableOp" ? "Add" : "Sub", {&target}, c.input(1), {}});
}

void ScatterRowsKernel(KernelContext& c) {
  Tensor updates = c.input(2);
  Tensor& target = VariableInput(c).Mutate(updates.dtype());
  const Shape full = c.input(1).shape().Concat(target.shape().Slice(1));
  if (updates.shape() != full) updates = gpu::Map("Snapshot", {&updates, 1}, updates.dtype(), full);
  gpu::ApplySparse({ScatterRule(c.op_name()), {&target}, updates, {}},
                   Indices::Along(c.input(1), target.dim(0)));
}

void ScatterInto(Tensor& result, std::string_view rule, const Indices& indices,
                 const Tensor& values) {
  gpu::ApplySparse({rule, {&result}, values, {}, false}, indices);
}

void ScatterNdInto(Tensor& result, const KernelContext& c, int indices_input) {
  const Tensor& given = c.input(indices_input);
  // A vector stands for index vectors of length 1.
  const Tensor indices = given.rank() == 1 ? given.Reshaped({given.dim(0), 1}) : given;
  ScatterInto(result, ScatterRule(c.op_name()), Indices::Into(indices, result.shape()),
              c.input(indices_input + 1));
}

void ScatterNdKernel(KernelContext& c) { ScatterNdInto(c.AllocateZeros(0), c, 0); }
void TensorScatterKernel(KernelContext& c) { ScatterNdInto(c.AllocateFrom(0, 0), c, 1); }

void SegmentSumKernel(KernelContext& c) {
  Tensor& sums = c.AllocateZeros(0);
  if (c.input(0).empty()) return;
  ScatterInto(sums, "Add", Indices::OfSegments(c.input(1), sums.dim(0)), c.input(0));
}

// Only where the node says that its consumers can do with padding.
bool CanPadUnique(const BoundOp& bound) {
  return bound.attrs().GetBoolOr("_allows_padding", false) && IsIndex(bound.input_types()[0]) &&
         bound.output_types()[1] == DType::kInt32;
}

void PaddedUniqueKernel(KernelContext& c) {
  const Tensor& indices = c.input(0);
  gpu::PaddedUnique(indices, c.Allocate(0, indices.shape()), c.Allocate(1, indices.shape()));
}

std::string_view OptimizerRule(std::string_view op) {
  constexpr std::string_view kVerb = "Apply";
  return op.substr(op.find(kVerb) + kVerb.size());
}

bool IsSetting(const ArgSignature& input) {
  return !input.type_attr.empty() && input.name != "grad" && input.name != "delta" &&
         input.name != "indices";
}

bool CanOptimize(const BoundOp& bound) {
  return bound.num_outputs() == 0 && bound.attrs().Has("T") &&
         HasRule(OptimizerRule(bound.op().name()), bound.attrs().GetType("T"));
}

void OptimizerKernel(KernelContext& c) {
  const bool flag =
      c.attrs().GetBoolOr("use_nesterov", false) || c.attrs().GetBoolOr("update_slots", false);
  gpu::Update update{OptimizerRule(c.op_name()), {}, {}, {flag ? 1.0F : 0.0F}};
  Tensor indices;
  for (int i = 0; i < c.num_inputs(); ++i) {
    const std::string_view name = c.input_name(i);
    if (c.input(i).dtype() == DType::kResource) {
      update.targets.push_back(&VariableInput(c, i).Mutate(DType::kFloat32));
    } else if (name == "indices") {
      indices = c.input(i);
    } else if (name == "grad" || name == "delta") {
      update.values = c.input(i);
    } else {
      update.settings.push_back(c.input(i).scalar<float>(name));
    }
  }
  if (!indices) return gpu::ApplyDense(update);
  gpu::ApplySparse(update, Indices::Along(indices, update.targets[0]->dim(0)));
}

}  // namespace

GpuKernel OptimizerGpuKernel(const OpEntry& op) {
  GpuKernel kernel{
      .kind = GpuKernel::Kind::kComputes, .run = OptimizerKernel, .accepts = CanOptimize};
  const std::vector<ArgSignature>& inputs = op.signature().inputs;
  for (size_t i = 0; i < inputs.size(); ++i)
    kernel.host_inputs |= IsSetting(inputs[i]) ? 1 << i : 0;
  return kernel;
}

void AddUpdateKernels(GpuKernelTable& table) {
  using enum GpuKernel::Kind;
  table.Add({"AssignAddVariableOp", "AssignSubVariableOp"},
            {kComputes, 0, AccumulateKernel, CanScatter});
  table.Add({"ResourceScatterUpdate", "ResourceScatterAdd", "ResourceScatterSub",
             "ResourceScatterMul", "ResourceScatterMin", "ResourceScatterMax"},
            {kComputes, 0, ScatterRowsKernel, CanScatter});
  table.Add({"ScatterNd"}, {kComputes, 0b100, ScatterNdKernel, CanScatter});
  table.Add({"TensorScatterUpdate", "TensorScatterAdd", "TensorScatterSub", "TensorScatterMin",
             "TensorScatterMax"},
            {kComputes, 0, TensorScatterKernel, CanScatter});
  table.Add({"Unique"}, {kComputes, 0, PaddedUniqueKernel, CanPadUnique});
  table.Add({"UnsortedSegmentSum"}, {kComputes, 0b100, SegmentSumKernel, CanScatter});
}

}  // namespace tensorloom
