#include "ops/mutator.h"

#include <algorithm>
#include <optional>

#include "ops/hostile_values.h"

namespace tensorloom::fuzz {
namespace {

constexpr size_t kMaxNodes = 24;

// An op that calls library functions has no kernel, and printing would flood the terminal.
const std::vector<const OpEntry*>& OpsWithKernels() {
  static const auto ops = [] {
    std::vector<const OpEntry*> all = OpRegistry::Global().ListImplemented();
    std::erase_if(all, [](const OpEntry* op) {
      return !op->kernel || op->name() == "Const" || op->name().starts_with("Print");
    });
    return all;
  }();
  return ops;
}

size_t CommonPrefix(const OpEntry& a, const OpEntry& b) {
  return std::ranges::mismatch(a.name(), b.name()).in1 - a.name().begin();
}

bool Gives(const OpEntry& op, DType dtype) {
  const std::vector<ArgSignature>& outputs = op.signature().outputs;
  return !outputs.empty() && outputs[0].type == dtype;
}

class Mutator {
 public:
  Mutator(Program& program, unsigned seed) : program_(program), random_(seed) {}

  void Run() {
    if (program_.empty() || random_.OneIn(12)) {
      program_.clear();
      AddCall(*random_.Pick(OpsWithKernels()));
      return;
    }
    if (program_.size() > kMaxNodes / 2) EndAt(random_.Below(program_.size()));
    for (size_t steps = 1 + random_.Below(3); steps > 0; --steps) {
      Node& node = program_[random_.Below(program_.size())];
      node.is_literal() ? ChangeLiteral(node) : ChangeCall(node);
    }
  }

 private:
  // Keeps the first call from `last` on, what it reads, and the stateful calls before it.
  void EndAt(size_t last) {
    while (last + 1 < program_.size() && program_[last].is_literal()) ++last;
    std::vector<bool> is_kept(last + 1);
    for (size_t i = last + 1; i-- > 0;) {
      const Node& node = program_[i];
      if (i == last || (node.op && node.op->signature().is_stateful)) is_kept[i] = true;
      if (!is_kept[i]) continue;
      for (const Source& input : node.inputs) is_kept[input.node] = true;
    }
    Program kept;
    std::vector<size_t> numbers;
    for (size_t i = 0; i <= last; ++i) {
      numbers.push_back(kept.size());
      if (!is_kept[i]) continue;
      for (Source& input : kept.emplace_back(program_[i]).inputs) input.node = numbers[input.node];
    }
    program_ = kept;
  }

  Attrs NewAttrs(const OpSignature& signature) {
    Attrs attrs;
    for (const AttrSignature& attr : signature.attrs) {
      const bool keeps_default = attr.default_value && !random_.OneIn(4);
      attrs.Set(attr.name, keeps_default ? *attr.default_value : random_.Attr(attr));
    }
    for (const ArgSignature& arg : signature.inputs) {
      if (arg.number_attr.empty()) continue;
      const int64_t least = signature.FindAttr(arg.number_attr)->minimum.value_or(0);
      attrs.Set(arg.number_attr, least + static_cast<int64_t>(random_.Below(3)));
    }
    return attrs;
  }

  Source AddLiteral(DType dtype, const Shape& shape, Form form) {
    program_.emplace_back().literal = random_.Literal(dtype, shape);
    program_.back().form = form;
    return {program_.size() - 1, 0};
  }

  // The list, table or array of an earlier call, or of a new one whose name is like that of `user`.
  std::optional<Source> FindHandle(DType dtype, const OpEntry& user) {
    for (size_t i = program_.size(); i-- > 0;) {
      if (program_[i].op && Gives(*program_[i].op, dtype) && !random_.OneIn(8)) return {{i, 0}};
    }
    if (depth_ > 2) return std::nullopt;
    const OpEntry* maker = nullptr;
    for (int tries = 0; tries < 200; ++tries) {
      const OpEntry* op = random_.Pick(OpsWithKernels());
      if (!Gives(*op, dtype)) continue;
      if (maker == nullptr || CommonPrefix(*op, user) > CommonPrefix(*maker, user)) maker = op;
    }
    if (maker == nullptr) return std::nullopt;
    return AddCall(*maker);
  }

  Source AddInput(const OpEntry& op, const ArgSignature& arg, DType dtype, DType held) {
    const std::string_view name = op.name();
    if (arg.is_ref) return AddLiteral(dtype, shape_, Form::kReferenceVariable);
    const bool takes_variable =
        name.starts_with("Resource") || name.find("Var") != std::string_view::npos;
    if (dtype == DType::kResource && (takes_variable || random_.OneIn(8))) {
      return AddLiteral(held, shape_, Form::kResourceVariable);
    }
    if (IsHandle(dtype)) {
      if (const auto source = FindHandle(dtype, op)) return *source;
    }
    // An optimizer has too many settings for all to be scalars by chance.
    if (name.find("Apply") != std::string_view::npos && arg.name != "grad" && arg.name != "delta") {
      return AddLiteral(
          dtype, arg.name == "indices" ? shape_.Slice(0, std::min(1, shape_.rank())) : Shape(),
          Form::kConstant);
    }
    // Most inputs are scalars, vectors of sizes, or shaped like one another.
    const Shape shapes[] = {{}, {}, shape_, shape_, {shape_.rank()}, random_.SmallShape()};
    return AddLiteral(dtype, random_.Pick(shapes), Form::kConstant);
  }

  Source AddCall(const OpEntry& op) {
    if (depth_++ == 0) shape_ = random_.SmallShape();
    Node call;
    call.op = &op;
    call.attrs = NewAttrs(op.signature());
    // Calls that share a list or a variable mostly have to agree on what it holds.
    for (const char* name : {"T", "dtype", "element_dtype"}) {
      const AttrValue* type = call.attrs.Find(name);
      const bool is_free =
          type && !type->is_list() && !op.signature().FindAttr(name)->allowed_values;
      if (is_free && random_.OneIn(2)) call.attrs.Set(name, DType::kFloat32);
    }
    const AttrValue* held = call.attrs.Find(call.attrs.Has("dtype") ? "dtype" : "T");
    for (const ArgSignature& arg : op.signature().inputs) {
      for (int i = 0; i < ArgSize(arg, call.attrs); ++i) {
        call.inputs.push_back(
            AddInput(op, arg, ArgType(arg, call.attrs, i), held ? held->type() : random_.Type()));
      }
    }
    --depth_;
    program_.push_back(call);
    return {program_.size() - 1, 0};
  }

  // An op of the same family, since the registry is sorted by name.
  const OpEntry& Neighbour(const OpEntry& op) {
    const auto& ops = OpsWithKernels();
    const auto at = static_cast<size_t>(std::ranges::find(ops, &op) - ops.begin());
    const size_t reach = random_.OneIn(2) ? 3 : 16;
    return *ops[(at + ops.size() + random_.Below(2 * reach + 1) - reach) % ops.size()];
  }

  void ReplaceOp(Node& call, const OpEntry& op) {
    if (op.signature().inputs.size() != call.op->signature().inputs.size()) return;
    Attrs attrs = NewAttrs(op.signature());
    for (const auto& [name, value] : call.attrs) {
      if (attrs.Has(name)) attrs.Set(name, value);
    }
    call.op = &op;
    call.attrs = attrs;
  }

  void Retype(DType from, DType to) {
    for (Node& node : program_) {
      if (node.is_literal() && node.literal.dtype == from && !random_.OneIn(8)) {
        node.literal = random_.Retyped(node.literal, to);
      }
    }
  }

  void ChangeCall(Node& call) {
    if (random_.OneIn(8)) return ReplaceOp(call, Neighbour(*call.op));
    if (random_.OneIn(8) && program_.size() < kMaxNodes) {
      AddCall(Neighbour(*call.op));
      return;
    }
    if (call.op->signature().attrs.empty()) return;
    const AttrSignature attr = random_.Pick(call.op->signature().attrs);
    const AttrValue* old = call.attrs.Find(attr.name);
    const AttrValue value = old ? random_.Changed(attr, *old) : random_.Attr(attr);
    if (old && attr.kind == AttrKind::kType && !attr.is_list) Retype(old->type(), value.type());
    call.attrs.Set(attr.name, value);
  }

  // In all literals at once, so that they still fit each other.
  void ReplaceDimension(int64_t from, int64_t to) {
    for (Node& node : program_) {
      if (!node.is_literal()) continue;
      Dims dims = node.literal.shape.dims();
      std::ranges::replace(dims, from, to);
      if (dims == node.literal.shape.dims()) continue;
      node.literal = random_.Resized(node.literal, Shape(dims));
    }
  }

  void ChangeShape(TensorAttr& literal) {
    Shape shape = literal.shape;
    const auto any_axis = [&] { return static_cast<int>(random_.Below(shape.dims().size())); };
    if (shape.is_scalar() || random_.OneIn(8)) {
      for (size_t count = random_.OneIn(8) ? 9 : 1; count > 0; --count) {
        shape = shape.WithNewDim(random_.OneIn(2) ? 0 : -1, 1);
      }
    } else if (random_.OneIn(8)) {
      shape = shape.WithoutDim(any_axis());
    } else if (random_.OneIn(3)) {
      shape = shape.WithDim(any_axis(), random_.Dimension());
    } else {
      // Only an empty tensor can have a huge dimension.
      const int64_t size = random_.Dimension();
      if (size > 1000) ReplaceDimension(shape.dim(any_axis()), 0);
      return ReplaceDimension(shape.dim(any_axis()), size);
    }
    literal = random_.Resized(literal, shape);
  }

  void ChangeLiteral(Node& node) {
    if (random_.OneIn(6) && node.form < Form::kResourceVariable) {
      node.form = static_cast<Form>(random_.Below(4));
    } else if (random_.OneIn(2)) {
      node.literal = random_.Changed(node.literal);
    } else {
      ChangeShape(node.literal);
    }
  }

  Program& program_;
  HostileValues random_;
  Shape shape_;
  int depth_ = 0;
};

}  // namespace

void Mutate(Program& program, unsigned seed) { Mutator(program, seed).Run(); }

}  // namespace tensorloom::fuzz
