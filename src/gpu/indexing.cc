#include "gpu/indexing.h"

#include "gpu/command.h"
#include "gpu/placed.h"

namespace tensorloom::gpu {
namespace {

constexpr int64_t kWidestAccess = 16;
// The first pass of a sort orders runs of this many indices.
constexpr int64_t kSortedRun = 256;

// Marks the result of `PaddedUnique`.
struct Padding final : DerivedData {};

bool IsPadded(const Tensor& indices) {
  return dynamic_cast<Padding*>(indices.buffer().derived()) != nullptr;
}

// The tensor's name, its positions' shape, whether a value is a vector, and the rest of the
// message.
std::string DescribeFault(const Indices& indices) {
  if (indices.complaint.empty()) return "";
  return StrCat(indices.name, "|", StrJoin(indices.positions.dims(), ","), "|",
                indices.is_vector ? StrCat(indices.limits.size()) : "", "|", indices.complaint,
                NodeSuffix(GpuScope::current->op_name, GpuScope::current->node_name));
}

// Shaders that read indices take them first.
template <class... Words>
Command ReadingIndices(const Indices& indices, std::string_view name, const Words&... words) {
  Command command(name, indices.values.dtype(), indices.limits.size(), words...);
  command.Read(indices.values).SetFault(DescribeFault(indices));
  command.Add({FirstElement(indices.values), indices.complaint.empty(),
               indices.allows_negative || IsPadded(indices.values)});
  // Only an empty tensor has a longer axis.
  for (const int64_t limit : indices.limits) command.Add({std::min<int64_t>(limit, UINT32_MAX)});
  return command;
}

// Pairs of a slice's number and the position that picks it, in order, with bad indices last.
Tensor Sort(const Indices& indices) {
  const int64_t count = indices.positions.num_elements();
  Tensor pairs = Tensor::OnDevice(DType::kUInt32, {count, 2});
  ReadingIndices(indices, "sort").Write(pairs).Dispatch(count);
  for (int64_t run = kSortedRun; run < count; run *= 2) {
    Tensor merged = Tensor::OnDevice(DType::kUInt32, {count, 2});
    Command("merge").Read(pairs).Write(merged).Add({run}).Dispatch(count);
    pairs = std::move(merged);
  }
  return pairs;
}

Command Applying(const Update& update, std::string_view form) {
  Command command("update", update.rule, update.values.dtype(), form,
                  update.is_variable ? "variable" : "tensor");
  command.Read(update.values).Add({FirstElement(update.values)});
  for (Tensor* target : update.targets) command.Write(*target).Add({FirstElement(*target)});
  for (const float setting : update.settings) command.AddFloat(setting);
  return command;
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
  ReadingIndices(indices, "check").Dispatch(indices.positions.num_elements());
}

void Gather(const GatherLayout& layout, const Tensor& params, const Indices& indices,
            Tensor& result) {
  const auto start = static_cast<int64_t>(params.byte_offset());
  const auto slice_bytes = static_cast<int64_t>(layout.slice_bytes);
  const int64_t alignment = start | slice_bytes | kWidestAccess;
  const int64_t unit = alignment & -alignment;
  Command command = ReadingIndices(indices, "gather", unit);
  command.Read(params).Write(result).Add({start / unit, slice_bytes / unit});
  for (const size_t size : {layout.count, layout.outer, layout.limit}) {
    command.Add({static_cast<int64_t>(size)});
  }
  command.Dispatch(static_cast<int64_t>(result.size_in_bytes()) / unit);
}

bool CanUpdate(std::string_view rule, DType dtype) {
  return Device::installed->HasShader(ShaderName("update", rule, dtype, "dense", "variable"));
}

void ApplyDense(const Update& update) {
  Applying(update, "dense").Dispatch(static_cast<int64_t>(update.values.size()));
}

void ApplySparse(const Update& update, const Indices& indices) {
  if (update.values.empty()) return Check(indices);
  const Tensor pairs = Sort(indices);
  const auto size = static_cast<int64_t>(update.values.size());
  Command command = Applying(update, "sparse");
  command.Read(pairs).Add({pairs.dim(0), size / pairs.dim(0)}).Dispatch(size);
}

void PaddedUnique(const Tensor& indices, Tensor& distinct, Tensor& positions) {
  const Tensor pairs = Sort(Indices::Along(indices, INT32_MAX));
  Command("unique", indices.dtype())
      .Read(pairs)
      .Write(distinct)
      .Write(positions)
      .Dispatch(pairs.dim(0));
  distinct.buffer().set_derived(std::make_unique<Padding>());
}

}  // namespace tensorloom::gpu
