#include "graph/inference.h"

#include "framework/common_effects.h"
#include "framework/kernel_context.h"

namespace tensorloom {
namespace {

// Values are followed only to learn shapes, so only tensors that could spell one are computed.
constexpr int64_t kMaxFollowedElements = 64;

bool IsSmall(const Shape& shape) {
  return shape.is_known() &&
         std::all_of(shape.dims().begin(), shape.dims().end(),
                     [](int64_t size) { return size <= kMaxFollowedElements; }) &&
         shape.rank() <= 2 && shape.num_elements() <= kMaxFollowedElements;
}

bool IsWorthComputing(const BoundOp& bound, const std::vector<TensorInfo>& outputs) {
  const OpEntry& op = bound.op();
  return op.kernel != nullptr && IsPure(op.effects) && bound.num_inputs() > 0 && !outputs.empty() &&
         // Its value can be replaced by a feed.
         op.name() != "PlaceholderWithDefault" &&
         std::all_of(outputs.begin(), outputs.end(), [](const TensorInfo& output) {
           return IsIndex(output.dtype) && !output.value && IsSmall(output.shape);
         });
}

// Absent if too little is known. An op that only moves values can take unknown ones as data.
Tensor KnownValue(const TensorInfo& info, bool is_moved) {
  if (info.value) return is_moved || !info.is_partial ? info.value : Tensor();
  if (!is_moved || !IsIndex(info.dtype) || !IsSmall(info.shape)) return {};
  const Dims unknown(static_cast<size_t>(info.shape.num_elements()), kUnknownValue);
  return Tensor::FromInts(info.dtype, info.shape, unknown);
}

void FollowValues(const BoundOp& bound, std::span<const TensorInfo* const> infos,
                  std::vector<TensorInfo>& outputs) {
  const int num_parameters = bound.op().num_move_parameters;
  const int num_moved = num_parameters < 0 ? 0 : bound.num_inputs() - num_parameters;
  std::vector<Tensor> inputs;
  bool may_be_partial = false;
  for (int i = 0; i < bound.num_inputs(); ++i) {
    if (!inputs.emplace_back(KnownValue(*infos[i], i < num_moved))) return;
    may_be_partial = may_be_partial || infos[i]->is_partial || !infos[i]->value;
  }
  std::vector<Tensor> values(outputs.size());
  Environment environment;
  try {
    RunKernel({bound, "", environment, inputs, values});
  } catch (const Error&) {
    // A bad value is an error only if the node is ever run.
    return;
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Dims ints = values[i].ToInts();
    outputs[i].value = values[i];
    outputs[i].is_partial =
        may_be_partial && std::find(ints.begin(), ints.end(), kUnknownValue) != ints.end();
  }
}

}  // namespace

std::vector<TensorInfo> UnknownOutputs(const BoundOp& bound) {
  std::vector<TensorInfo> outputs(bound.num_outputs());
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i].dtype = bound.output_types()[i];
  return outputs;
}

std::vector<TensorInfo> InferOutputs(const BoundOp& bound,
                                     std::span<const TensorInfo* const> inputs) {
  std::vector<TensorInfo> outputs = UnknownOutputs(bound);
  if (bound.op().shape == nullptr) return outputs;
  ShapeContext context(bound, inputs, outputs);
  bound.op().shape(context);
  if (IsWorthComputing(bound, outputs)) FollowValues(bound, inputs, outputs);
  return outputs;
}

}  // namespace tensorloom
