#include "ops/control/backward_emitter.h"

#include "autodiff/emit.h"

namespace tensorloom {

Values BackwardEmitter::Emit(const OpEntry& op, std::span<const Value> inputs, const Attrs& attrs) {
  const std::string_view name = op.name();
  if (inputs.size() == 1 && inputs[0].is_symbolic() &&
      &inputs[0].output().op->graph() == &forward_) {
    const Value& x = inputs[0];
    // A list that is kept would be copied by its next change.
    if (name == "TensorListLength" || name == "TensorListElementShape") {
      return GraphEmitter(forward_).Emit(op, inputs, attrs);
    }
    if (name == "ZerosLike" && !IsHandle(x.dtype()) && x.shape().is_known()) {
      const Values operands = {ShapeOf(x), Tensor::Zeros(x.dtype(), {})};
      return GraphEmitter(for_zeros_).Emit(OpRegistry::Global().Get("Fill"), operands, {});
    }
  }
  if (name == "AddN" && inputs[0].dtype() == DType::kVariant) return {AddLists(inputs)};
  Values outputs = GraphEmitter::Emit(op, inputs, attrs);
  if (name == "TensorListSetItem" && inputs[0].is_symbolic() &&
      inputs[0].output().op->type() == "TensorListReserve") {
    items_[outputs[0].identity()] = {{inputs[1], inputs[2]}};
  }
  return outputs;
}

Value BackwardEmitter::AddLists(std::span<const Value> lists) {
  const OpEntry& add_n = OpRegistry::Global().Get("AddN");
  Values whole;
  std::vector<Item> items;
  for (const Value& list : lists) {
    const auto found = items_.find(list.identity());
    if (found == items_.end()) {
      whole.push_back(list);
    } else {
      items.insert(items.end(), found->second.begin(), found->second.end());
    }
  }
  if (whole.empty()) {
    Value sum = GraphEmitter::Emit(add_n, lists, {})[0];
    items_[sum.identity()] = std::move(items);
    return sum;
  }
  Value sum = whole.size() == 1 ? whole[0] : GraphEmitter::Emit(add_n, whole, {})[0];
  GraphEmitter plain(*graph());
  const EmitterScope emitting(plain);
  for (const auto& [index, value] : items) {
    const Value held = tensorloom::Emit("TensorListGetItem", {sum, index, ShapeOf(value)},
                                        {{"element_dtype", value.dtype()}});
    sum = tensorloom::Emit("TensorListSetItem",
                           {sum, index, tensorloom::Emit("AddN", {held, value})});
  }
  return sum;
}

}  // namespace tensorloom
