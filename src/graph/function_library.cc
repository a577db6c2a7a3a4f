#include "graph/function_library.h"

#include <set>

#include "framework/attr_proto.h"
#include "framework/common_effects.h"
#include "graph/function_export.h"
#include "graph/node_importer.h"

namespace tensorloom {
namespace {

using tensorflow::FunctionDef;

// The caller's values for the attributes that the function declares, or their defaults.
Attrs DeclaredAttrs(const FunctionDef& def, const Attrs* given) {
  Attrs attrs;
  for (const auto& attr : def.signature().attr()) {
    if (const AttrValue* value = given != nullptr ? given->Find(attr.name()) : nullptr) {
      attrs.Set(attr.name(), *value);
    } else if (attr.has_default_value()) {
      attrs.Set(attr.name(), FromProto(attr.default_value()));
    }
  }
  return attrs;
}

Shape RecordedArgumentShape(const FunctionDef& def, int index) {
  const auto attrs = def.arg_attr().find(index);
  if (attrs == def.arg_attr().end()) return Shape::Unknown();
  const auto shapes = attrs->second.attr().find("_output_shapes");
  if (shapes == attrs->second.attr().end() || shapes->second.list().shape().empty()) {
    return Shape::Unknown();
  }
  return FromProto(shapes->second.list().shape(0));
}

void AddArguments(const FunctionDef& def, FunctionScope& scope, Function& function) {
  const OpSignature signature = FromProto(def.signature());
  const OpEntry& placeholder = OpRegistry::Global().Get("Placeholder");
  for (int i = 0; i < static_cast<int>(signature.inputs.size()); ++i) {
    const ArgSignature& arg = signature.inputs[i];
    std::vector<Output>& outputs = scope.arguments[arg.name];
    for (int j = 0; j < ArgSize(arg, scope.attrs); ++j) {
      const DType dtype = ArgType(arg, scope.attrs, j);
      const Shape shape = IsHandle(dtype) ? Shape::Unknown() : RecordedArgumentShape(def, i);
      NodeSpec spec;
      // No node of the body can have such a name.
      spec.name = StrCat("_", arg.name, "/", j);
      spec.bound = BoundOp::Bind(placeholder, {{"dtype", dtype}, {"shape", shape}}, {});
      outputs.push_back(function.body->AddNode(std::move(spec))->output(0));
      function.arguments.push_back(outputs.back());
      if (const auto& held = def.signature().input_arg(i).handle_data(); !held.empty()) {
        function.body->SetHandleInfo(outputs.back(),
                                     {DTypeFromProto(held[0].dtype()), FromProto(held[0].shape())});
      }
    }
  }
}

void AddResults(const FunctionDef& def, const FunctionScope& scope, Function& function) {
  Graph& body = *function.body;
  for (const auto& arg : def.signature().output_arg()) {
    const auto returned = def.ret().find(arg.name());
    TL_REQUIRE(returned != def.ret().end(), "Nothing is returned as '", arg.name(), "'");
    for (const Output output : ResolveInFunction(returned->second, scope, body)) {
      function.results.push_back(output);
    }
  }
  std::set<std::string_view> named;
  for (const auto& entry : def.control_ret()) named.insert(entry.second);
  for (int id = 0; id < body.num_operations(); ++id) {
    Operation* operation = body.operation(id);
    // Functions written before control results existed run every stateful node.
    if (named.empty() ? operation->entry().signature().is_stateful
                      : named.contains(operation->name())) {
      function.control_results.push_back(operation);
    }
  }
}

std::unique_ptr<Function> ImportFunction(const FunctionDef& def, const Attrs& attrs,
                                         FunctionLibrary& library) {
  auto function = std::make_unique<Function>();
  function->name = def.signature().name();
  function->body = std::make_shared<Graph>();
  // The library owns the body, so the body must not own the library.
  function->body->set_library({std::shared_ptr<void>(), &library});
  // A function does not say which version wrote it; the graph around it has been checked.
  function->body->set_producer(0);
  FunctionScope scope{{}, attrs};
  try {
    AddArguments(def, scope, *function);
    ImportFunctionNodes(def.node_def(), scope, *function->body);
    AddResults(def, scope, *function);
  } catch (const Error& error) {
    Fail(error.code(), "In function '", function->name, "': ", error.what());
  }
  return function;
}

}  // namespace

FunctionLibrary::FunctionLibrary()
    : definitions_(std::make_unique<tensorflow::FunctionDefLibrary>()) {}

FunctionLibrary::~FunctionLibrary() = default;

void FunctionLibrary::Add(tensorflow::FunctionDefLibrary&& library) {
  for (FunctionDef& function : *library.mutable_function()) Add(std::move(function));
  library.clear_function();
  definitions_->MergeFrom(library);
}

void FunctionLibrary::Add(FunctionDef&& function) {
  if (Contains(function.signature().name())) return;
  FunctionDef* def = definitions_->add_function();
  *def = std::move(function);
  functions_.emplace(def->signature().name(), Entry{def, {}, {}});
}

FunctionAttr FunctionLibrary::Add(Function function) {
  // Counted across libraries, so that those of several graphs can be saved as one.
  static int count = 0;
  const std::string stem = function.name;
  do {
    function.name = StrCat(stem, "_", count++);
  } while (Contains(function.name));
  FunctionDef def;
  ExportFunction(function, def);
  Add(std::move(def));
  function.body->set_library({std::shared_ptr<void>(), this});
  FunctionAttr attr{function.name, std::make_shared<Attrs>()};
  // The body itself serves calls, since a definition cannot hold custom gradients.
  functions_.at(attr.name).instances.emplace_back(Attrs(),
                                                  std::make_unique<Function>(std::move(function)));
  return attr;
}

FunctionLibrary::Entry& FunctionLibrary::EntryOf(const FunctionAttr& function) {
  const auto found = functions_.find(function.name);
  if (found == functions_.end()) {
    Fail(Code::kNotFound, "The graph's library has no function named '", function.name, "'");
  }
  return found->second;
}

std::unique_ptr<Function> FunctionLibrary::Import(const FunctionAttr& function) {
  const FunctionDef& def = *EntryOf(function).def;
  return ImportFunction(def, DeclaredAttrs(def, function.attrs.get()), *this);
}

const Function& FunctionLibrary::Instantiate(const FunctionAttr& function) {
  Entry& entry = EntryOf(function);
  const Attrs attrs = DeclaredAttrs(*entry.def, function.attrs.get());
  for (const auto& [instance_attrs, instance] : entry.instances) {
    if (instance_attrs == attrs) return *instance;
  }
  return *entry.instances.emplace_back(attrs, ImportFunction(*entry.def, attrs, *this)).second;
}

const OpEntry& FunctionLibrary::ResolveOp(std::string_view name) {
  const auto function = functions_.find(name);
  if (function == functions_.end()) {
    if (const OpEntry* registered = OpRegistry::Global().Find(name)) return *registered;
  }
  auto& [key, entry] = *local_ops_.try_emplace(std::string(name)).first;
  if (!entry) {
    std::string_view signature;
    if (function != functions_.end()) {
      signature = function->second.encoded_signature =
          EncodeMessage(function->second.def->signature());
    }
    entry = std::make_unique<OpEntry>(key, signature);
    entry->SetEffects(kUnknownEffects);
  }
  return *entry;
}

}  // namespace tensorloom
