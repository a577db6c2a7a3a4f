#include "graph/function_library.h"

#include "framework/attr_proto.h"
#include "framework/common_effects.h"
#include "graph/function_export.h"
#include "graph/node_importer.h"
#include "proto/graph.pb.h"

namespace tensorloom {
namespace {

using tensorflow::FunctionDef;
using tensorflow::FunctionDefLibrary;
using tensorflow::OpDef;

WireMessage SignatureOf(std::string_view def) {
  return WireMessage(def).Message(FunctionDef::kSignatureFieldNumber);
}

// The caller's values for the attributes that the function declares, or their defaults.
Attrs DeclaredAttrs(const WireMessage& signature, const Attrs* given) {
  Attrs attrs;
  for (const std::string_view encoded : signature.List(OpDef::kAttrFieldNumber)) {
    const WireMessage attr(encoded);
    const std::string_view name = attr.Bytes(OpDef::AttrDef::kNameFieldNumber);
    if (const AttrValue* value = given != nullptr ? given->Find(name) : nullptr) {
      attrs.Set(name, *value);
    } else if (attr.Has(OpDef::AttrDef::kDefaultValueFieldNumber)) {
      attrs.Set(name, AttrFromProto(attr.Message(OpDef::AttrDef::kDefaultValueFieldNumber)));
    }
  }
  return attrs;
}

// By argument: its encoded ArgAttrs.
std::vector<std::string_view> ArgumentAttrs(const WireMessage& def, size_t count) {
  std::vector<std::string_view> attrs(count);
  for (const std::string_view encoded : def.List(FunctionDef::kArgAttrFieldNumber)) {
    const WireMessage entry(encoded);
    const auto index = static_cast<uint32_t>(entry.Int64(kMapKey));
    if (index < count) attrs[index] = entry.Bytes(kMapValue);
  }
  return attrs;
}

Shape RecordedShape(const WireMessage& arg_attrs) {
  Shape shape = Shape::Unknown();
  for (const std::string_view encoded : arg_attrs.List(FunctionDef::ArgAttrs::kAttrFieldNumber)) {
    const WireMessage entry(encoded);
    if (entry.Bytes(kMapKey) != "_output_shapes") continue;
    const AttrValue shapes = AttrFromProto(entry.Message(kMapValue));
    if (shapes.is_list() && shapes.kind() == AttrKind::kShape) shape = shapes.items().shapes[0];
  }
  return shape;
}

void SetHandleInfo(const WireMessage& arg, Output argument, Graph& body) {
  using Held = tensorflow::ResourceHandleProto::DtypeAndShape;
  const std::vector<std::string_view> data = arg.List(OpDef::ArgDef::kHandleDataFieldNumber);
  if (data.empty()) return;
  const WireMessage held(data[0]);
  body.SetHandleInfo(argument, {DTypeFromProto(held.Int32(Held::kDtypeFieldNumber)),
                                ShapeFromProto(held.Message(Held::kShapeFieldNumber))});
}

void AddArguments(const WireMessage& def, const WireMessage& op_def, FunctionScope& scope,
                  Function& function) {
  const OpSignature signature = SignatureFromProto(op_def);
  const std::vector<std::string_view> args = op_def.List(OpDef::kInputArgFieldNumber);
  const std::vector<std::string_view> arg_attrs = ArgumentAttrs(def, args.size());
  const OpEntry& placeholder = OpRegistry::Global().Get("Placeholder");
  for (int i = 0; i < static_cast<int>(signature.inputs.size()); ++i) {
    const ArgSignature& arg = signature.inputs[i];
    std::vector<Output>& outputs = scope.arguments[arg.name];
    for (int j = 0; j < ArgSize(arg, scope.attrs); ++j) {
      const DType dtype = ArgType(arg, scope.attrs, j);
      const Shape shape =
          IsHandle(dtype) ? Shape::Unknown() : RecordedShape(WireMessage(arg_attrs[i]));
      NodeSpec spec;
      // No node of the body can have such a name.
      spec.name = StrCat("_", arg.name, "/", j);
      spec.bound = BoundOp::Bind(placeholder, {{"dtype", dtype}, {"shape", shape}}, {});
      outputs.push_back(function.body->AddNode(std::move(spec))->output(0));
      function.arguments.push_back(outputs.back());
      SetHandleInfo(WireMessage(args[i]), outputs.back(), *function.body);
    }
  }
}

void AddResults(const WireMessage& def, const WireMessage& op_def, const FunctionScope& scope,
                Function& function) {
  Graph& body = *function.body;
  std::unordered_map<std::string_view, std::string_view> tensors;
  for (const std::string_view encoded : def.List(FunctionDef::kRetFieldNumber)) {
    const WireMessage entry(encoded);
    tensors.emplace(entry.Bytes(kMapKey), "").first->second = entry.Bytes(kMapValue);
  }
  for (const std::string_view arg : op_def.List(OpDef::kOutputArgFieldNumber)) {
    const std::string_view name = WireMessage(arg).Bytes(OpDef::ArgDef::kNameFieldNumber);
    const auto returned = tensors.find(name);
    TL_REQUIRE(returned != tensors.end(), "Nothing is returned as '", name, "'");
    for (const Output output : ResolveInFunction(returned->second, scope, body)) {
      function.results.push_back(output);
    }
  }
  const std::vector<std::string_view> controls = def.List(FunctionDef::kControlRetFieldNumber);
  std::vector<bool> is_named(body.num_operations());
  for (const std::string_view entry : controls) {
    const Operation* named = body.FindOperation(WireMessage(entry).Bytes(kMapValue));
    if (named != nullptr) is_named[named->id()] = true;
  }
  for (int id = 0; id < body.num_operations(); ++id) {
    Operation* operation = body.operation(id);
    // Functions written before control results existed run every stateful node.
    if (controls.empty() ? operation->entry().signature().is_stateful : is_named[id]) {
      function.control_results.push_back(operation);
    }
  }
}

std::unique_ptr<Function> ImportFunction(std::string_view encoded, const Attrs& attrs,
                                         FunctionLibrary& library) {
  const WireMessage def(encoded);
  const WireMessage signature = def.Message(FunctionDef::kSignatureFieldNumber);
  auto function = std::make_unique<Function>();
  function->name = signature.Bytes(OpDef::kNameFieldNumber);
  function->body = std::make_shared<Graph>();
  // The library owns the body, so the body must not own the library.
  function->body->set_library({std::shared_ptr<void>(), &library});
  // A function does not say which version wrote it; the graph around it has been checked.
  function->body->set_producer(0);
  FunctionScope scope{{}, attrs};
  try {
    AddArguments(def, signature, scope, *function);
    ImportFunctionNodes(def.List(FunctionDef::kNodeDefFieldNumber), scope, *function->body);
    AddResults(def, signature, scope, *function);
  } catch (const Error& error) {
    Fail(error.code(), "In function '", function->name, "': ", error.what());
  }
  return function;
}

}  // namespace

FunctionLibrary::FunctionLibrary() = default;
FunctionLibrary::~FunctionLibrary() = default;

void FunctionLibrary::AddLibrary(const WireMessage& library) {
  for (const std::string_view def : library.List(FunctionDefLibrary::kFunctionFieldNumber)) {
    const std::string_view name = SignatureOf(def).Bytes(OpDef::kNameFieldNumber);
    if (!Contains(name)) AddDefinition(name, std::string(def));
  }
  other_fields_ += library.Without({FunctionDefLibrary::kFunctionFieldNumber});
}

FunctionLibrary::Entry& FunctionLibrary::AddDefinition(std::string_view name, std::string def) {
  std::string signature = SignatureOf(def).Without({});
  Entry& entry = functions_[std::string(name)];
  entry.def = std::move(def);
  entry.encoded_signature = std::move(signature);
  in_order_.push_back(&entry);
  return entry;
}

WireWriter FunctionLibrary::ToProto() const {
  WireWriter library;
  for (const Entry* entry : in_order_) {
    library.SetBorrowedBytes(FunctionDefLibrary::kFunctionFieldNumber,
                             std::as_bytes(std::span(entry->def)));
  }
  library.AddEncoded(other_fields_);
  return library;
}

FunctionAttr FunctionLibrary::Add(Function function) {
  // Counted across libraries, so that those of several graphs can be saved as one.
  static int count = 0;
  const std::string stem = function.name;
  do {
    function.name = StrCat(stem, "_", count++);
  } while (Contains(function.name));
  Entry& entry = AddDefinition(function.name, EncodeFunctionDef(function));
  function.body->set_library({std::shared_ptr<void>(), this});
  FunctionAttr attr{function.name, std::make_shared<Attrs>()};
  // The body itself serves calls, since a definition cannot hold custom gradients.
  entry.instances.emplace_back(Attrs(), std::make_unique<Function>(std::move(function)));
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
  const Entry& entry = EntryOf(function);
  return ImportFunction(
      entry.def, DeclaredAttrs(WireMessage(entry.encoded_signature), function.attrs.get()), *this);
}

const Function& FunctionLibrary::Instantiate(const FunctionAttr& function) {
  Entry& entry = EntryOf(function);
  const Attrs attrs = DeclaredAttrs(WireMessage(entry.encoded_signature), function.attrs.get());
  for (const auto& [instance_attrs, instance] : entry.instances) {
    if (instance_attrs == attrs) return *instance;
  }
  return *entry.instances.emplace_back(attrs, ImportFunction(entry.def, attrs, *this)).second;
}

const OpEntry& FunctionLibrary::ResolveOp(std::string_view name) {
  const auto function = functions_.find(name);
  if (function == functions_.end()) {
    if (const OpEntry* registered = OpRegistry::Global().Find(name)) return *registered;
  }
  auto& [key, entry] = *local_ops_.try_emplace(std::string(name)).first;
  if (!entry) {
    std::string_view signature;
    if (function != functions_.end()) signature = function->second.encoded_signature;
    entry = std::make_unique<OpEntry>(key, signature);
    entry->SetEffects(kUnknownEffects);
  }
  return *entry;
}

}  // namespace tensorloom
