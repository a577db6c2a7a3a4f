#include "graph/node_importer.h"

#include "base/limits.h"
#include "framework/attr_proto.h"
#include "graph/function_library.h"
#include "proto/graph.pb.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

// TensorFlow refuses a graph that does not declare the rank of a block shape. Only behind a
// placeholder is it certain that TensorFlow knows no more of that rank than we do.
bool IsRefusedOnImport(const NodeSpec& spec) {
  const std::string_view op = spec.bound->op().name();
  if (op != "SpaceToBatchND" && op != "BatchToSpaceND") return false;
  const Output block = spec.inputs[1];
  return block && block.op->bound()->op().name() == "Placeholder" && !block.shape().has_rank();
}

// A later TensorFlow may add attributes to its own ops. The integer kernels are ours, and cannot
// follow those that they would read through shared code, such as a data_format.
bool AllowsUnknownAttrs(std::string_view op) {
  return !op.starts_with("_Int8") && !op.starts_with("_DynamicRange");
}

using Fields = tensorflow::NodeDef;

struct NodeDef {
  std::string_view encoded;
  std::string_view name;
  std::string_view op;
  std::vector<std::string_view> inputs;
};

// Up to this GraphDef version, a placeholder's empty shape meant an unknown one.
constexpr int kLastVersionWithoutScalarPlaceholders = 21;

std::string_view NodeNameOf(std::string_view input) {
  if (input.starts_with('^')) input.remove_prefix(1);
  return input.substr(0, input.find(':'));
}

AttrValue Substituted(const AttrValue& value, const Attrs& function_attrs) {
  if (value.kind() == AttrKind::kPlaceholder) {
    const std::string& name = value.items().strings[0];
    const AttrValue* given = function_attrs.Find(name);
    TL_REQUIRE(given != nullptr, "The function has no attr '", name, "'");
    return *given;
  }
  if (value.kind() != AttrKind::kFunction) return value;
  AttrValue::Items items = value.items();
  for (FunctionAttr& function : items.functions) {
    auto attrs = std::make_shared<Attrs>();
    for (const auto& [name, inner] : *function.attrs)
      attrs->Set(name, Substituted(inner, function_attrs));
    function.attrs = std::move(attrs);
  }
  return {AttrKind::kFunction, value.is_list(), std::move(items)};
}

std::string OtherFields(const WireMessage& def) {
  std::string rest;
  for (const WireField& field : def.fields()) {
    if (field.number == Fields::kExperimentalDebugInfoFieldNumber ||
        field.number == Fields::kExperimentalTypeFieldNumber) {
      rest += field.encoded;
    }
  }
  return rest;
}

TensorAttr WithElements(TensorAttr tensor, const Tensor& elements) {
  const int64_t size = tensor.shape.num_elements();
  TL_REQUIRE(static_cast<int64_t>(elements.size()) == size, "The shape ", tensor.shape, " needs ",
             size, " elements, but ", elements.size(), " are stored");
  tensor.stored = Cast(elements, tensor.dtype).Reshaped({size});
  tensor.is_packed = IsFixedWidth(tensor.dtype);
  return tensor;
}

class NodeImporter {
 public:
  // `scope` is null for a GraphDef.
  NodeImporter(NodeDefs nodes, const FunctionScope* scope, Graph& graph)
      : nodes_(nodes.size()), scope_(scope), graph_(graph), num_outputs_used_(nodes.size(), 1) {
    for (int i = 0; i < std::ssize(nodes); ++i) {
      const WireMessage def(nodes[i]);
      const std::string_view name = def.Bytes(Fields::kNameFieldNumber);
      nodes_[i] = {nodes[i], name, def.Bytes(Fields::kOpFieldNumber),
                   def.List(Fields::kInputFieldNumber)};
      TL_REQUIRE(!name.empty(), "Node ", i, " has no name");
      TL_REQUIRE(index_of_.emplace(name, i).second, "The node name '", name, "' is used twice");
    }
  }

  void ImportAll(const NamedTensors& weights) {
    for (const int index : Order()) Import(index, weights);
    ConnectBackEdges();
  }

 private:
  // Each node after its inputs, and otherwise as in the file.
  std::vector<int> Order() {
    enum class Mark : uint8_t { kNew, kOpen, kDone };
    std::vector<Mark> marks(nodes_.size(), Mark::kNew);
    std::vector<int> order;
    std::vector<std::pair<int, int>> path;
    for (int root = 0; root < std::ssize(nodes_); ++root) {
      if (marks[root] == Mark::kNew) path.emplace_back(root, 0);
      while (!path.empty()) {
        const int node = path.back().first;
        const int input = path.back().second++;
        marks[node] = Mark::kOpen;
        if (input == std::ssize(nodes_[node].inputs)) {
          marks[node] = Mark::kDone;
          order.push_back(node);
          path.pop_back();
          continue;
        }
        const int source = VisitInput(nodes_[node], nodes_[node].inputs[input]);
        if (source < 0 || marks[source] == Mark::kDone) continue;
        TL_REQUIRE(marks[source] == Mark::kNew, "The graph has a cycle through node '",
                   nodes_[source].name, "'");
        path.emplace_back(source, 0);
      }
    }
    return order;
  }

  void Import(int index, const NamedTensors& weights) {
    const NodeDef& def = nodes_[index];
    const WireMessage fields(def.encoded);
    const auto weight = weights.find(def.name);
    NodeSpec spec;
    spec.name = def.name;
    spec.device = fields.Bytes(Fields::kDeviceFieldNumber);
    spec.other_fields = OtherFields(fields);
    try {
      ConnectInputs(def, spec);
      spec.bound =
          Bind(def, AttrsFromProto(fields, Fields::kAttrFieldNumber), spec.inputs,
               num_outputs_used_[index], weight != weights.end() ? &weight->second : nullptr);
    } catch (const Error&) {
      RethrowFromNode(def.op, def.name);
    }
    spec.defers_shape_errors = !IsRefusedOnImport(spec);
    ApplyRecordedShapes(*graph_.AddNode(std::move(spec)));
  }

  void ConnectBackEdges() {
    for (const BackEdge& edge : back_edges_) {
      const std::vector<Output> sources = Resolve(edge.source);
      TL_REQUIRE(sources.size() == 1, "Input '", edge.source, "' must be one tensor");
      graph_.ConnectBackEdge(graph_.GetOperation(edge.merge), edge.input_index, sources[0]);
    }
  }

  struct BackEdge {
    std::string_view merge;
    int input_index;
    std::string_view source;
  };

  bool IsArgument(std::string_view input) const {
    return scope_ != nullptr && scope_->arguments.contains(std::string(NodeNameOf(input)));
  }

  bool IsBackEdge(const NodeDef& def, std::string_view input) const {
    if ((def.op != "Merge" && def.op != "RefMerge") || input.starts_with('^')) return false;
    const auto source = index_of_.find(NodeNameOf(input));
    if (source == index_of_.end()) return false;
    const std::string_view op = nodes_[source->second].op;
    return op == "NextIteration" || op == "RefNextIteration";
  }

  // The node that must be imported before `def` on account of this input, or -1.
  int VisitInput(const NodeDef& def, std::string_view input) {
    const auto source = index_of_.find(NodeNameOf(input));
    if (source == index_of_.end()) {
      TL_REQUIRE(IsArgument(input), "Node '", def.name, "' has the input '", input,
                 "', but there is no such node");
      return -1;
    }
    int& used = num_outputs_used_[source->second];
    used = std::max(used, std::min(TensorName::Parse(input).index, kMaxNodeArity) + 1);
    return IsBackEdge(def, input) ? -1 : source->second;
  }

  std::vector<Output> Resolve(std::string_view input) const {
    if (scope_ != nullptr) return ResolveInFunction(input, *scope_, graph_);
    const TensorName name = TensorName::Parse(input);
    Operation* source = graph_.FindOperation(name.node);
    TL_REQUIRE(source != nullptr && std::max(name.index, 0) < source->num_outputs(),
               "There is no tensor '", input, "'");
    return {source->output(std::max(name.index, 0))};
  }

  void ConnectInputs(const NodeDef& def, NodeSpec& spec) {
    for (const std::string_view input : def.inputs) {
      if (input.starts_with('^')) {
        // An argument is always ready.
        if (index_of_.contains(NodeNameOf(input))) {
          spec.control_inputs.push_back(graph_.GetOperation(NodeNameOf(input)));
        }
      } else if (IsBackEdge(def, input)) {
        back_edges_.push_back({def.name, static_cast<int>(spec.inputs.size()), input});
        spec.inputs.emplace_back();
      } else {
        for (const Output source : Resolve(input)) spec.inputs.push_back(source);
      }
    }
  }

  Ref<BoundOp> Bind(const NodeDef& def, Attrs attrs, std::span<const Output> inputs,
                    int num_outputs_used, const Tensor* elements) {
    if (elements != nullptr) attrs.Set("value", WithElements(attrs.GetTensor("value"), *elements));
    if (scope_ != nullptr) {
      for (const auto& [name, value] : Attrs(attrs))
        attrs.Set(name, Substituted(value, scope_->attrs));
    } else if (def.op == "Placeholder" && attrs.Has("shape") &&
               graph_.producer() <= kLastVersionWithoutScalarPlaceholders &&
               attrs.GetShape("shape").is_scalar()) {
      attrs.Set("shape", Shape::Unknown());
    }
    DTypes types;
    for (const Output input : inputs) types.push_back(input ? input.dtype() : DType::kInvalid);
    const OpEntry& op = graph_.library()->ResolveOp(def.op);
    if (op.encoded_def().empty()) {
      return MakeRef<BoundOp>(op, std::move(attrs), std::move(types),
                              DTypes(num_outputs_used, DType::kInvalid));
    }
    return BoundOp::Bind(
        op, std::move(attrs), types,
        {.producer = graph_.producer(), .allow_unknown_attrs = AllowsUnknownAttrs(op.name())});
  }

  // Where we cannot infer shapes ourselves, the file may have recorded them.
  void ApplyRecordedShapes(Operation& operation) {
    const AttrValue* recorded = operation.attrs().Find("_output_shapes");
    if (recorded == nullptr || operation.entry().kernel != nullptr) return;
    const std::vector<Shape>& shapes = recorded->items().shapes;
    for (int i = 0; i < std::min(operation.num_outputs(), static_cast<int>(shapes.size())); ++i) {
      const Output output = operation.output(i);
      if (output.shape().IsCompatibleWith(shapes[i])) graph_.RefineShape(output, shapes[i]);
    }
  }

  std::vector<NodeDef> nodes_;
  const FunctionScope* scope_;
  Graph& graph_;
  std::unordered_map<std::string_view, int> index_of_;
  // The only clue to how many outputs an op without a signature has.
  std::vector<int> num_outputs_used_;
  std::vector<BackEdge> back_edges_;
};

}  // namespace

void ImportNodes(NodeDefs nodes, const NamedTensors& weights, Graph& graph) {
  NodeImporter(nodes, nullptr, graph).ImportAll(weights);
}

void ImportFunctionNodes(NodeDefs nodes, const FunctionScope& scope, Graph& graph) {
  NodeImporter(nodes, &scope, graph).ImportAll({});
}

std::vector<Output> ResolveInFunction(std::string_view name, const FunctionScope& scope,
                                      const Graph& graph) {
  const TensorName parsed = TensorName::Parse(name);
  const size_t colon = parsed.node.find(':');
  if (colon == std::string_view::npos) {
    const auto argument = scope.arguments.find(std::string(parsed.node));
    TL_REQUIRE(argument != scope.arguments.end() &&
                   parsed.index < static_cast<int>(argument->second.size()),
               "There is no argument '", name, "'");
    return parsed.index < 0 ? argument->second : std::vector{argument->second[parsed.index]};
  }
  Operation* source = graph.FindOperation(parsed.node.substr(0, colon));
  TL_REQUIRE(source != nullptr, "There is no tensor '", name, "'");
  // Without a signature the op cannot run, so it does not matter which output is meant.
  if (source->entry().encoded_def().empty()) return {source->output(0)};
  int first = 0;
  for (const ArgSignature& arg : source->entry().signature().outputs) {
    const int size = ArgSize(arg, source->attrs());
    if (arg.name == parsed.node.substr(colon + 1) && parsed.index < size) {
      if (parsed.index >= 0) return {source->output(first + parsed.index)};
      std::vector<Output> outputs(size);
      for (int i = 0; i < size; ++i) outputs[i] = source->output(first + i);
      return outputs;
    }
    first += size;
  }
  FailInvalid("There is no tensor '", name, "'");
}

}  // namespace tensorloom
