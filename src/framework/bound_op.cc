#include "framework/bound_op.h"

namespace tensorloom {
namespace {

// Gives a length to the list inputs that `attrs` says nothing about. They share what is left over.
int InferListLength(const OpSignature& signature, const Attrs& attrs, int num_inputs) {
  int64_t left = num_inputs;
  int open_lists = 0;
  for (const ArgSignature& arg : signature.inputs) {
    if (arg.is_list() && !attrs.Has(arg.number_attr) && !attrs.Has(arg.type_list_attr)) {
      ++open_lists;
    } else {
      left -= ArgSize(arg, attrs);
    }
  }
  TL_REQUIRE(open_lists == 0 ? left == 0 : left >= 0 && left % open_lists == 0, "Expected ",
             open_lists == 0 ? "" : "lists of equal length and ", num_inputs - left,
             " inputs, but got ", num_inputs);
  return open_lists == 0 ? 0 : static_cast<int>(left / open_lists);
}

void InferAttrsFromInputs(const OpSignature& signature, std::span<const DType> types,
                          Attrs& attrs) {
  const int open_length = InferListLength(signature, attrs, static_cast<int>(types.size()));
  for (const ArgSignature& arg : signature.inputs) {
    if (!arg.number_attr.empty() && !attrs.Has(arg.number_attr)) {
      attrs.Set(arg.number_attr, open_length);
    }
    if (!arg.type_list_attr.empty() && !attrs.Has(arg.type_list_attr)) {
      attrs.Set(arg.type_list_attr, DTypes(types.first(open_length)));
    }
    const int size = ArgSize(arg, attrs);
    if (!arg.type_attr.empty() && !attrs.Has(arg.type_attr) && size > 0 &&
        types[0] != DType::kInvalid) {
      attrs.Set(arg.type_attr, types[0]);
    }
    types = types.subspan(size);
  }
}

void CompleteAndCheckAttrs(const OpSignature& signature, const BindOptions& options, Attrs& attrs) {
  for (const AttrSignature& attr : signature.attrs) {
    if (const AttrValue* value = attrs.Find(attr.name)) {
      attr.Check(*value);
    } else {
      TL_REQUIRE(attr.default_value.has_value(), "Attr '", attr.name, "' of type ",
                 AttrTypeName(attr.kind, attr.is_list), " is missing");
      attrs.Set(attr.name, *attr.default_value);
    }
  }
  if (options.allow_unknown_attrs) return;
  for (const Attrs::Entry& entry : attrs) {
    TL_REQUIRE(entry.name.starts_with('_') || signature.FindAttr(entry.name) != nullptr,
               "There is no attr named '", entry.name, "'");
  }
}

DTypes TypesOf(const std::vector<ArgSignature>& args, const Attrs& attrs) {
  DTypes types;
  for (const ArgSignature& arg : args) {
    for (int i = 0, size = ArgSize(arg, attrs); i < size; ++i)
      types.push_back(ArgType(arg, attrs, i));
  }
  return types;
}

// The argument that a flattened input or output belongs to; null if the op has no signature.
const ArgSignature* ArgAt(const std::vector<ArgSignature>& args, const Attrs& attrs, int index) {
  for (const ArgSignature& arg : args) {
    index -= ArgSize(arg, attrs);
    if (index < 0) return &arg;
  }
  return nullptr;
}

bool IsRefAt(const std::vector<ArgSignature>& args, const Attrs& attrs, int index) {
  return std::any_of(args.begin(), args.end(),
                     [](const ArgSignature& arg) { return arg.is_ref; }) &&
         ArgAt(args, attrs, index)->is_ref;
}

}  // namespace

Ref<BoundOp> BoundOp::Bind(const OpEntry& op, Attrs attrs, std::span<const DType> input_types,
                           const BindOptions& options) {
  const OpSignature& signature = op.signature();
  if (signature.deprecated_from && options.producer >= *signature.deprecated_from) {
    const std::string& why = signature.deprecation_explanation;
    Fail(Code::kUnimplemented, "Op ", op.name(), " is not available in GraphDef version ",
         options.producer, ". It has been removed in version ", *signature.deprecated_from,
         why.empty() ? "" : ". ", why);
  }
  InferAttrsFromInputs(signature, input_types, attrs);
  CompleteAndCheckAttrs(signature, options, attrs);
  DTypes expected = TypesOf(signature.inputs, attrs);
  for (size_t i = 0; i < expected.size(); ++i) {
    TL_REQUIRE(input_types[i] == expected[i] || input_types[i] == DType::kInvalid, "Input '",
               ArgAt(signature.inputs, attrs, static_cast<int>(i))->name, "' must be ", expected[i],
               ", but is ", input_types[i]);
  }
  DTypes output_types = TypesOf(signature.outputs, attrs);
  return MakeRef<BoundOp>(op, std::move(attrs), std::move(expected), std::move(output_types));
}

BoundOp::BoundOp(const OpEntry& op, Attrs attrs, DTypes input_types, DTypes output_types)
    : op_(op),
      attrs_(std::move(attrs)),
      input_types_(std::move(input_types)),
      output_types_(std::move(output_types)) {}

Ref<BoundOp> BoundOp::Clone() const {
  return MakeRef<BoundOp>(op_, attrs_, input_types_, output_types_);
}

bool BoundOp::is_ref_input(int index) const {
  return IsRefAt(op_.signature().inputs, attrs_, index);
}

bool BoundOp::is_ref_output(int index) const {
  return IsRefAt(op_.signature().outputs, attrs_, index);
}

std::string_view OpContext::input_name(int index) const {
  const ArgSignature* arg = ArgAt(bound_.op().signature().inputs, attrs(), index);
  return arg != nullptr ? std::string_view(arg->name) : "input";
}

}  // namespace tensorloom
