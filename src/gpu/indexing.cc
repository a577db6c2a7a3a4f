#include "gpu/indexing.h"

#include "base/checked_math.h"
#include "gpu/commands.h"
#include "gpu/elements.h"
#include "gpu/placed.h"
#include "gpu/recording.h"

namespace tensorloom::gpu {
namespace {

// Marks the result of `PaddedUnique`.
struct Padding final : DerivedData {};

bool IsPadded(const Tensor& indices) {
  return dynamic_cast<Padding*>(indices.buffer().derived()) != nullptr;
}

// Such as "indices[0,2] = 7" for the first bad one, or nothing. They have a copy on the host.
std::string FindBadIndex(const Indices& indices, bool allows_negative) {
  const size_t depth = indices.limits.size();
  const Dims values = indices.values.ToInts();
  for (size_t at = 0; at < values.size(); ++at) {
    if (InRange(values[at], indices.limits[at % depth])) continue;
    const auto index = std::span(values).subspan(at - at % depth, depth);
    if (allows_negative && index[0] < 0) continue;
    Dims position = indices.positions.dims();
    auto rest = static_cast<int64_t>(at / depth);
    for (size_t axis = position.size(); axis-- > 0;) {
      rest /= std::exchange(position[axis], rest % position[axis]);
    }
    const std::string value = StrJoin(index, ", ");
    return StrCat(indices.name, position.empty() ? "" : StrCat("[", StrJoin(position, ","), "]"),
                  " = ", indices.is_vector ? StrCat("[", value, "]") : value, " ");
  }
  return "";
}

// Empty if there can be none.
std::string DescribeFault(const Indices& indices, bool allows_negative) {
  if (indices.complaint.empty()) return "";
  // The check is not among the commands, or has a number of its own each time.
  Recording::Spoil();
  const bool is_on_host = indices.values.buffer().has_host_copy();
  const std::string bad = is_on_host ? FindBadIndex(indices, allows_negative) : "";
  if (is_on_host && bad.empty()) return "";
  const GpuScope& scope = *GpuScope::current;
  const std::string complaint =
      StrCat(bad, indices.complaint, NodeSuffix(scope.op_name, scope.node_name));
  return Command(FaultDescription{.is_certain = is_on_host,
                                  .tensor_name = indices.name,
                                  .positions = indices.positions.dims(),
                                  .is_vector = indices.is_vector,
                                  .num_coordinates = indices.limits.size(),
                                  .complaint = complaint})
      .Key();
}

CheckedIndices Checking(const Indices& indices) {
  const bool allows_negative = indices.allows_negative || IsPadded(indices.values);
  std::string fault = DescribeFault(indices, allows_negative);
  CheckedIndices checked{.values = indices.values,
                         .limits = indices.limits,
                         .is_lenient = fault.empty(),
                         .allows_negative = allows_negative,
                         .fault = std::move(fault)};
  // Only an empty tensor has a longer axis.
  for (int64_t& limit : checked.limits) limit = std::min<int64_t>(limit, UINT32_MAX);
  return checked;
}

// Pairs of a slice's number and the position that picks it, in order, with bad indices last.
Tensor Sort(const Indices& indices) {
  const int64_t count = indices.positions.num_elements();
  Tensor pairs = Tensor::OnDevice(DType::kUInt32, {count, 2});
  Run(SortCommand{.indices = Checking(indices), .pairs = pairs}, count);
  for (int64_t run = kWorkgroupSize; run < count; run *= 2) {
    Tensor merged = Tensor::OnDevice(DType::kUInt32, {count, 2});
    Run(MergeCommand{.pairs = pairs, .merged = merged, .run = run}, count);
    pairs = std::move(merged);
  }
  return pairs;
}

RuleUse Applying(const Update& update) {
  return {.rule = update.rule,
          .is_variable = update.is_variable,
          .values = update.values,
          .targets = update.targets,
          .settings = update.settings};
}

}  // namespace

Indices Indices::Along(const Tensor& values, int64_t limit, std::string_view name) {
  return {values, {limit}, values.shape(), name, StrCat("is not in [0, ", limit, ")")};
}

Indices Indices::Into(const Tensor& values, const Shape& target) {
  return {.values = values,
          .limits = target.Slice(0, static_cast<int>(values.dim(-1))).dims(),
          .positions = values.shape().WithoutDim(-1),
          .name = "indices",
          .complaint = StrCat("does not index into param shape ", target),
          .is_vector = true};
}

Indices Indices::OfSegments(const Tensor& values, int64_t segments) {
  Indices indices = Along(values, segments, "segment_ids");
  indices.complaint = StrCat("is out of range [0, ", segments, ")");
  indices.allows_negative = true;
  return indices;
}

void Check(const Indices& indices) {
  Run(CheckCommand{.indices = Checking(indices)}, indices.positions.num_elements());
}

void Gather(const GatherLayout& layout, const Tensor& params, const Indices& indices,
            Tensor& result) {
  const auto start = static_cast<int64_t>(params.byte_offset());
  const auto slice_bytes = static_cast<int64_t>(layout.slice_bytes);
  const int64_t unit = UnitFor(params.byte_offset() | layout.slice_bytes, kWidestAccess);
  Run(GatherCommand{.indices = Checking(indices),
                    .unit = unit,
                    .source = params,
                    .result = result,
                    .source_start = start / unit,
                    .slice_size = slice_bytes / unit,
                    .picks = layout.count,
                    .outer = layout.outer,
                    .limit = layout.limit},
      static_cast<int64_t>(result.size_in_bytes()) / unit);
}

bool CanUpdate(std::string_view rule, DType dtype) {
  return Command(RuleQuery{.name = rule, .dtype = dtype}).Ask();
}

void ApplyDense(const Update& update) {
  Run(DenseUpdateCommand{.update = Applying(update)}, static_cast<int64_t>(update.values.size()));
}

void ApplySparse(const Update& update, const Indices& indices) {
  if (update.values.empty()) return Check(indices);
  const Tensor pairs = Sort(indices);
  const auto size = static_cast<int64_t>(update.values.size());
  const int64_t mentions = pairs.dim(0);
  Run(SparseUpdateCommand{.update = Applying(update),
                          .pairs = pairs,
                          .mentions = mentions,
                          .slice_size = size / mentions},
      size);
}

void PaddedUnique(const Tensor& indices, Tensor& distinct, Tensor& positions) {
  const Tensor pairs = Sort(Indices::Along(indices, INT32_MAX));
  Run(UniqueCommand{.pairs = pairs, .distinct = distinct, .positions = positions}, pairs.dim(0));
  distinct.buffer().set_derived(std::make_unique<Padding>());
}

}  // namespace tensorloom::gpu
