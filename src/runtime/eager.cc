#include "runtime/eager.h"

#include "autodiff/tape.h"
#include "base/inline_array.h"
#include "framework/kernel_context.h"
#include "runtime/gpu/placement.h"
#include "runtime/profiler.h"

namespace tensorloom {
namespace {

constexpr size_t kMaxCachedOps = 4096;

bool HoldsTensor(const Attrs& attrs) {
  return std::any_of(attrs.begin(), attrs.end(), [](const Attrs::Entry& entry) {
    return entry.value.kind() == AttrKind::kTensor;
  });
}

void RequireEagerSupport(const BoundOp& bound) {
  const OpSignature& signature = bound.op().signature();
  const auto is_ref = [](const ArgSignature& arg) { return arg.is_ref; };
  if (bound.op().control != nullptr ||
      std::any_of(signature.inputs.begin(), signature.inputs.end(), is_ref) ||
      std::any_of(signature.outputs.begin(), signature.outputs.end(), is_ref)) {
    Fail(Code::kFailedPrecondition, "This op can only be used in a graph");
  }
}

}  // namespace

EagerRuntime& EagerRuntime::Global() {
  static auto* const runtime = new EagerRuntime();
  return *runtime;
}

Ref<BoundOp> EagerRuntime::Bind(const OpEntry& op, const Attrs& attrs, const DTypes& input_types) {
  size_t hash = CombineHashes(reinterpret_cast<size_t>(&op), attrs.Hash());
  for (const DType type : input_types) hash = CombineHashes(hash, static_cast<size_t>(type));
  for (auto [at, end] = bound_ops_.equal_range(hash); at != end; ++at) {
    const CachedOp& cached = at->second;
    if (&cached.bound->op() == &op && cached.bound->input_types() == input_types &&
        cached.given_attrs == attrs) {
      return cached.bound;
    }
  }
  Ref<BoundOp> bound;
  try {
    bound = BoundOp::Bind(op, attrs, input_types);
    RequireEagerSupport(*bound);
  } catch (const Error&) {
    RethrowFromNode(op.name(), "");
  }
  if (HoldsTensor(attrs)) return bound;
  if (bound_ops_.size() >= kMaxCachedOps) {
    // A seeded random op must carry on from where it was.
    std::erase_if(bound_ops_,
                  [](const auto& entry) { return !entry.second.bound->op().effects.is_random; });
    if (bound_ops_.size() >= kMaxCachedOps / 2) bound_ops_.clear();
  }
  bound_ops_.emplace(hash, CachedOp{attrs, bound});
  return bound;
}

Values EagerRuntime::Emit(const OpEntry& op, std::span<const Value> inputs, const Attrs& attrs) {
  InlineArray<Tensor, 5> input_tensors(inputs.size());
  DTypes input_types;
  for (size_t i = 0; i < inputs.size(); ++i) {
    TL_REQUIRE(!inputs[i].is_symbolic(), "Op ", op.name(), " runs eagerly, but its input '",
               inputs[i].output().name(), "' belongs to a graph");
    input_tensors.span()[i] = inputs[i].tensor();
    input_types.push_back(inputs[i].tensor().dtype());
  }
  const Ref<BoundOp> bound = Bind(op, attrs, input_types);
  InlineArray<Tensor, 2> output_tensors(bound->num_outputs());
  const Invocation call{*bound, "", environment_, input_tensors.span(), output_tensors.span()};
  const ProfiledCall profiled;
  if (IsAnythingOnGpu()) [[unlikely]] {
    RunFollowingInputs(call);
  } else {
    RunKernel(call);
  }
  profiled.Finish(call);
  Values outputs;
  outputs.reserve(bound->num_outputs());
  for (Tensor& tensor : output_tensors.span()) outputs.emplace_back(std::move(tensor));
  Tape::RecordOnAll(bound, inputs, outputs);
  return outputs;
}

Value EagerRuntime::Upload(const Value& value) {
  const Tensor& tensor = value.tensor();
  const Values copy{Value(Tensor::OnDevice(tensor.dtype(), tensor.shape(), tensor.data()))};
  Tape::RecordOnAll(Bind(OpRegistry::Global().Get("Identity"), {}, {tensor.dtype()}), {&value, 1},
                    copy);
  return copy[0];
}

}  // namespace tensorloom
