#include "graph/graph.h"

#include <cctype>

#include "framework/variable.h"
#include "graph/function_library.h"
#include "graph/inference.h"

namespace tensorloom {
namespace {

std::string LowerCase(std::string_view name) {
  std::string lower(name);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

bool CanStart(unsigned char c) { return std::isalnum(c) != 0 || c == '.'; }
bool CanFollow(unsigned char c) {
  return CanStart(c) || c == '_' || c == '-' || c == '/' || c == '>';
}

// A name that a user gave, with its spaces replaced. Throws if TensorFlow would still refuse it.
std::string CleanName(std::string_view given, bool is_within_scope) {
  std::string name(given);
  std::replace(name.begin(), name.end(), ' ', '_');
  TL_REQUIRE(
      (is_within_scope || CanStart(name[0])) && std::all_of(name.begin(), name.end(), CanFollow),
      "'", given, "' is not a valid name: it must match [A-Za-z0-9.][A-Za-z0-9_.>/-]*");
  return name;
}

std::vector<TensorInfo> InferNode(const NodeSpec& spec) {
  const TensorInfo unknown;
  std::vector<const TensorInfo*> inputs;
  inputs.reserve(spec.inputs.size());
  for (const Output input : spec.inputs) inputs.push_back(input ? &input.info() : &unknown);
  try {
    return InferOutputs(*spec.bound, inputs);
  } catch (const Error&) {
    if (!spec.defers_shape_errors) RethrowFromNode(spec.bound->op().name(), spec.name);
    return UnknownOutputs(*spec.bound);
  }
}

}  // namespace

Graph::Graph() : library_(std::make_shared<FunctionLibrary>()) {}

Graph::~Graph() = default;

Graph::UniqueName Graph::ProposeName(std::string_view name) const {
  const std::string full = scope_.prefix + CleanName(name, !scope_.prefix.empty());
  const std::string key = LowerCase(full);
  const auto used = name_counts_.find(key);
  if (used == name_counts_.end()) return {full, key, 1};
  int count = used->second;
  while (name_counts_.contains(StrCat(key, "_", count))) ++count;
  return {StrCat(full, "_", count), key, count + 1};
}

void Graph::Reserve(const UniqueName& unique) {
  name_counts_[unique.key] = unique.count;
  name_counts_.try_emplace(LowerCase(unique.name), 1);
}

std::string Graph::NewNameScope(std::string_view name) {
  if (name.empty()) return "";
  if (name.ends_with('/')) return CleanName(name, false);
  const UniqueName unique = ProposeName(name);
  Reserve(unique);
  return unique.name + "/";
}

Operation* Graph::AddOperation(const OpEntry& op, std::span<const Output> inputs, Attrs attrs,
                               std::string_view name) {
  std::optional<UniqueName> unique;
  if (name.size() < 2 || !name.ends_with('/')) {
    // An internal op's name starts with an underscore, which a node's cannot.
    unique =
        ProposeName(name.empty() ? op.name().substr(op.name().starts_with('_') ? 1 : 0) : name);
  }
  NodeSpec spec;
  spec.name = unique ? unique->name : CleanName(name.substr(0, name.size() - 1), false);
  spec.inputs.assign(inputs.begin(), inputs.end());
  spec.control_inputs = scope_.control_inputs;
  spec.device = scope_.device;
  try {
    DTypes input_types;
    for (const Output input : inputs) {
      RequireOwned(input.op);
      input_types.push_back(input.dtype());
    }
    spec.bound = BoundOp::Bind(op, std::move(attrs), input_types, {.producer = producer_});
  } catch (const Error&) {
    RethrowFromNode(op.name(), spec.name);
  }
  const bool is_ordered =
      keeps_program_order_ && op.signature().is_stateful && !op.effects.opens_variable();
  if (is_ordered && last_stateful_ != nullptr) spec.control_inputs.push_back(last_stateful_);
  Operation* operation = AddNode(std::move(spec));
  if (is_ordered) last_stateful_ = operation;
  if (unique) Reserve(*unique);
  return operation;
}

Output Graph::AddConstant(TensorAttr value, std::string_view name) {
  const DType dtype = value.dtype;
  const OpEntry& op = OpRegistry::Global().Get("Const");
  return AddOperation(op, {}, {{"dtype", dtype}, {"value", std::move(value)}}, name)->output(0);
}

Output Graph::CaptureVariable(const Tensor& handle) {
  auto& variable = handle.object<Variable>("a variable");
  return CaptureResource(variable, variable.name(), OpRegistry::Global().Get("VarHandleOp"),
                         {{"dtype", variable.dtype()}, {"shape", variable.shape()}});
}

Output Graph::CaptureResource(Object& resource, std::string name, const OpEntry& op, Attrs attrs) {
  if (const auto found = capture_nodes_.find(&resource); found != capture_nodes_.end()) {
    return found->second;
  }
  // Outside the current scope, since the node serves every later use too.
  std::replace_if(name.begin(), name.end(), [](unsigned char c) { return !CanFollow(c); }, '_');
  if (name.empty() || !CanStart(name[0])) name.insert(0, "Variable");
  NodeScope outer = std::exchange(scope_, {});
  const UniqueName unique = ProposeName(name);
  scope_ = std::move(outer);
  NodeSpec spec;
  spec.name = unique.name;
  attrs.Set("container", "");
  attrs.Set("shared_name", unique.name);
  spec.bound = BoundOp::Bind(op, std::move(attrs), {});
  const Output output = AddNode(std::move(spec))->output(0);
  Reserve(unique);
  captured_variables_.emplace(unique.name, &resource);
  return capture_nodes_[&resource] = output;
}

Operation* Graph::AddNode(NodeSpec spec) {
  TL_REQUIRE(!by_name_.contains(spec.name), "The node name '", spec.name, "' is used twice");
  for (const Operation* control : spec.control_inputs) RequireOwned(control);
  std::vector<TensorInfo> outputs = InferNode(spec);

  Operation& operation = operations_.emplace_back();
  operation.graph_ = this;
  operation.id_ = num_operations() - 1;
  operation.name_ = std::move(spec.name);
  operation.device_ = std::move(spec.device);
  operation.bound_ = std::move(spec.bound);
  operation.inputs_ = std::move(spec.inputs);
  operation.control_inputs_ = std::move(spec.control_inputs);
  operation.outputs_ = std::move(outputs);
  operation.other_fields_ = std::move(spec.other_fields);
  for (const Output input : operation.inputs_) {
    if (!input) continue;
    std::vector<Operation*>& consumers = input.op->consumers_;
    if (consumers.empty() || consumers.back() != &operation) consumers.push_back(&operation);
  }
  by_name_.emplace(operation.name_, &operation);
  name_counts_.try_emplace(LowerCase(operation.name_), 1);
  return &operation;
}

void Graph::ConnectBackEdge(Operation* merge, int input_index, Output source) {
  RequireOwned(merge);
  RequireOwned(source.op);
  const DType expected = merge->bound()->input_types()[input_index];
  TL_REQUIRE(source.dtype() == expected, "Input ", input_index, " of node '", merge->name(),
             "' must be ", expected, ", but is ", source.dtype());
  merge->inputs_[input_index] = source;
  source.op->consumers_.push_back(merge);
}

void Graph::ExtendNode(Operation& node, Ref<BoundOp> bound, std::span<const Output> added_inputs) {
  RequireOwned(&node);
  NodeSpec spec;
  spec.name = node.name_;
  spec.bound = std::move(bound);
  spec.inputs = node.inputs_;
  for (const Output input : added_inputs) {
    RequireOwned(input.op);
    spec.inputs.push_back(input);
  }
  std::vector<TensorInfo> outputs = InferNode(spec);
  for (auto i = static_cast<size_t>(node.num_outputs()); i < outputs.size(); ++i) {
    node.added_outputs_.push_back(std::make_unique<TensorInfo>(std::move(outputs[i])));
  }
  for (const Output input : added_inputs) {
    std::vector<Operation*>& consumers = input.op->consumers_;
    if (std::ranges::find(consumers, &node) == consumers.end()) consumers.push_back(&node);
  }
  node.bound_ = std::move(spec.bound);
  node.inputs_ = std::move(spec.inputs);
  // They may list the types of the outputs.
  node.other_fields_.clear();
}

void Graph::SetOrigin(Operation& copy, const Operation& original) {
  RequireOwned(&copy);
  copy.origin_ = &original.origin();
}

void Graph::RefineShape(Output output, const Shape& shape) {
  RequireOwned(output.op);
  Shape& known = output.op->InfoOf(output.index).shape;
  known = MergeShapes(known, shape, StrCat("Tensor '", output.name(), "' and the shape given"));
}

void Graph::SetHandleInfo(Output output, HandleInfo handle) {
  RequireOwned(output.op);
  output.op->InfoOf(output.index).handle = std::move(handle);
}

Operation* Graph::FindOperation(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

Operation* Graph::GetOperation(std::string_view name) const {
  Operation* operation = FindOperation(name);
  if (operation == nullptr) Fail(Code::kNotFound, "The graph has no node named '", name, "'");
  return operation;
}

Output Graph::GetOutput(std::string_view name) const {
  const TensorName parsed = TensorName::Parse(name);
  return GetOperation(parsed.node)->output(std::max(parsed.index, 0));
}

void Graph::RequireOwned(const Operation* operation) const {
  TL_REQUIRE(operation != nullptr, "An input is missing");
  TL_REQUIRE(operation->graph_ == this, "Node '", operation->name(), "' belongs to another graph");
}

}  // namespace tensorloom
