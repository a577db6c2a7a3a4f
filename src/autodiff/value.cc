#include "autodiff/value.h"

#include "autodiff/function_builder.h"
#include "framework/variable.h"

namespace tensorloom {
namespace {

Emitter* current_emitter = nullptr;

}  // namespace

Value::Value(Tensor tensor) : state_(MakeRef<State>()) { state_->tensor = std::move(tensor); }

Value::Value(Output output) : state_(MakeRef<State>()) {
  state_->output = output;
  state_->graph = output.op->graph().shared_from_this();
}

DType Value::dtype() const { return is_symbolic() ? output().dtype() : tensor().dtype(); }

const Shape& Value::shape() const { return is_symbolic() ? output().shape() : tensor().shape(); }

const Tensor* Value::constant() const {
  if (!is_symbolic()) return tensor().buffer().has_host_copy() ? &tensor() : nullptr;
  const TensorInfo& info = output().info();
  return info.value && !info.is_partial ? &info.value : nullptr;
}

const void* Value::identity() const {
  if (is_symbolic()) return &output().info();
  // All handles to a variable are the same source of gradients, wherever they came from.
  if (tensor().dtype() == DType::kResource && tensor().size() == 1) {
    if (const void* resource = *tensor().data<Object*>()) return resource;
  }
  return state_.get();
}

Values GraphEmitter::Emit(const OpEntry& op, std::span<const Value> inputs, const Attrs& attrs) {
  std::vector<Output> sources;
  sources.reserve(inputs.size());
  for (const Value& input : inputs) sources.push_back(Capture(input));
  Operation* operation = graph_.AddOperation(op, sources, attrs);
  Values outputs;
  for (int i = 0; i < operation->num_outputs(); ++i) outputs.emplace_back(operation->output(i));
  return outputs;
}

Output GraphEmitter::Capture(const Value& value) {
  if (value.is_symbolic() ? &value.output().op->graph() != &graph_ : IsHandle(value.dtype())) {
    if (FunctionBuilder* builder = FunctionBuilder::Of(graph_)) return builder->Capture(value);
  }
  if (value.is_symbolic()) return value.output();
  if (value.dtype() == DType::kResource) return graph_.CaptureVariable(value.tensor());
  if (!value.tensor().is_on_device()) return graph_.AddConstant(TensorAttr::Of(value.tensor()));
  // Passes read a constant's elements, so a tensor on the GPU hides in a variable.
  const auto holder = MakeRef<Variable>("captured", value.dtype(), value.shape());
  holder->Assign(value.tensor());
  const Value handle = Tensor::Handle(DType::kResource, holder);
  return Emit(OpRegistry::Global().Get("ReadVariableOp"), {&handle, 1},
              {{"dtype", value.dtype()}})[0]
      .output();
}

EmitterScope::EmitterScope(Emitter& emitter)
    : previous_(std::exchange(current_emitter, &emitter)) {}

EmitterScope::~EmitterScope() { current_emitter = previous_; }

Graph* CurrentGraph() { return current_emitter != nullptr ? current_emitter->graph() : nullptr; }

Values EmitAll(std::string_view op, std::span<const Value> inputs, const Attrs& attrs) {
  if (current_emitter == nullptr) Fail(Code::kInternal, "Op ", op, " is applied with no emitter");
  for (const Value& input : inputs) {
    if (!input) Fail(Code::kInternal, "Op ", op, " is applied to an absent value");
  }
  return current_emitter->Emit(OpRegistry::Global().Get(op), inputs, attrs);
}

Values EmitAll(std::string_view op, std::initializer_list<Value> inputs, const Attrs& attrs) {
  return EmitAll(op, std::span(inputs.begin(), inputs.size()), attrs);
}

Value Emit(std::string_view op, std::span<const Value> inputs, const Attrs& attrs) {
  return EmitAll(op, inputs, attrs).at(0);
}

Value Emit(std::string_view op, std::initializer_list<Value> inputs, const Attrs& attrs) {
  return EmitAll(op, inputs, attrs).at(0);
}

}  // namespace tensorloom
