// Reads off the members of a fused attention where each matrix lies. Both products are taken as
// einsums, and a transpose only reorders the labels of its operand.
#include <algorithm>

#include "compute/strided_copy.h"
#include "ops/linalg/einsum_equation.h"
#include "ops/math/elementwise.h"
#include "ops/math/select.h"
#include "runtime/fused/attention.h"

namespace tensorloom {
namespace {

using Member = Fusion::Member;

std::string_view OpOf(const Member& member) { return member.bound->op().name(); }

bool Has(const Dims& labels, int64_t label) { return std::ranges::count(labels, label) > 0; }

// The axes are those of the stack, and then the rows and the columns.
MatrixStack StackOf(size_t input, const Shape& shape, const Dims& strides) {
  const size_t rank = strides.size();
  MatrixStack stack = {
      input, {0}, static_cast<size_t>(strides[rank - 2]), static_cast<size_t>(strides[rank - 1])};
  for (size_t axis = rank - 2; axis-- > 0;) {
    const size_t inner = stack.offsets.size();
    for (size_t i = inner; i < inner * static_cast<size_t>(shape.dims()[axis]); ++i) {
      stack.offsets.push_back(stack.offsets[i - inner] + static_cast<size_t>(strides[axis]));
    }
  }
  return stack;
}

Dims WithMatrix(Dims labels, int64_t row, int64_t column) {
  labels[labels.size() - 2] = row;
  labels.back() = column;
  return labels;
}

class AttentionReader {
 public:
  AttentionReader(const Fusion& fusion, std::span<const TensorInfo> infos)
      : members_(fusion.members()), num_inputs_(fusion.num_inputs()), infos_(infos) {}

  std::unique_ptr<Loop> Read() {
    size_t first = 0;
    while (OpOf(members_[first]) == "Transpose") ++first;
    const size_t last = members_.size() - (OpOf(members_.back()) == "Transpose" ? 2 : 1);
    if (!ReadScores(members_[first])) return nullptr;
    for (size_t i = first + 1; i < last; ++i) {
      if (!ReadTerm(members_[i], num_inputs_ + i)) return nullptr;
    }
    if (!ReadMix(members_[last], num_inputs_ + last)) return nullptr;
    return TryAttentionLoop(std::move(at_));
  }

 private:
  const Shape& ShapeOf(size_t value) const { return infos_[value].shape; }

  EinsumAxes AxesOf(const Member& product) const {
    const Attrs& attrs = product.bound->attrs();
    const auto flag = [&](const char* name, const char* other) {
      return attrs.GetBoolOr(name, false) || attrs.GetBoolOr(other, false);
    };
    const std::string equation =
        OpOf(product) == "Einsum"
            ? std::string(attrs.GetString("equation"))
            : StrCat(flag("adj_x", "transpose_a") ? "...yx," : "...xy,",
                     flag("adj_y", "transpose_b") ? "...zy" : "...yz", "->...xz");
    const Shape shapes[] = {ShapeOf(product.inputs[0]), ShapeOf(product.inputs[1])};
    return {EinsumEquation::Parse(equation), shapes};
  }

  // The one label that is not among `labels`, which must hold each of the others once. Else -1.
  static int64_t OtherLabel(const EinsumAxes& axes, const Dims& labels) {
    Dims missing;
    for (int64_t label = 0; label < std::ssize(axes.sizes); ++label) {
      if (!Has(labels, label)) missing.push_back(label);
    }
    const bool fits = missing.size() == 1 && labels.size() + 1 == axes.sizes.size();
    return fits && labels.size() >= 2 ? missing[0] : -1;
  }

  // An operand of a product, with its axes in the order of `wanted`.
  MatrixStack Operand(const Member& product, const EinsumAxes& axes, size_t side,
                      const Dims& wanted) const {
    size_t value = product.inputs[side];
    Dims labels = axes.inputs[side];
    if (value >= num_inputs_) {
      const Member& transpose = members_[value - num_inputs_];
      const Dims order = OrderOf(transpose);
      for (size_t i = 0; i < order.size(); ++i) labels[order[i]] = axes.inputs[side][i];
      value = transpose.inputs[0];
    }
    return Stack(axes, value, labels, wanted);
  }

  MatrixStack Stack(const EinsumAxes& axes, size_t value, const Dims& labels,
                    const Dims& wanted) const {
    return StackOf(value, axes.ShapeOf(wanted),
                   PickLabels(axes.StridesByLabel(labels, ShapeOf(value)), wanted));
  }

  Dims OrderOf(const Member& transpose) const {
    Dims order = infos_[transpose.inputs[1]].value.ToInts();
    for (int64_t& axis : order) axis = NormalizeAxis(axis, static_cast<int>(order.size()));
    return order;
  }

  bool ReadScores(const Member& product) {
    const EinsumAxes axes = AxesOf(product);
    const Dims& labels = axes.output;
    const int64_t depth = OtherLabel(axes, labels);
    if (depth < 0) return false;
    const int64_t query = labels[labels.size() - 2], key = labels.back();
    const size_t key_side = Has(axes.inputs[0], key) ? 0 : 1;
    if (Has(axes.inputs[key_side], query) || Has(axes.inputs[1 - key_side], key)) return false;
    at_.num_queries = static_cast<size_t>(axes.sizes[query]);
    at_.num_keys = static_cast<size_t>(axes.sizes[key]);
    at_.key_size = static_cast<size_t>(axes.sizes[depth]);
    at_.queries = Operand(product, axes, 1 - key_side, WithMatrix(labels, query, depth));
    at_.keys = Operand(product, axes, key_side, WithMatrix(labels, depth, key));
    return true;
  }

  // Whether that is the shape of the scores, however their stack is arranged.
  bool HoldsScores(const Shape& shape) const {
    return shape.rank() >= 2 && std::cmp_equal(shape.dim(-1), at_.num_keys) &&
           std::cmp_equal(shape.dim(-2), at_.num_queries) &&
           std::cmp_equal(shape.Slice(0, -2).num_elements(), at_.queries.offsets.size());
  }

  bool ReadTerm(const Member& member, size_t value) {
    const Shape& shape = ShapeOf(value);
    if (member.bound->op().kernel == ReshapeKernel) return true;
    Attention::Term& term = at_.terms.emplace_back();
    if (OpOf(member) == "Softmax") return std::cmp_equal(shape.dim(-1), at_.num_keys);
    if (!HoldsScores(shape) || ShapeOf(value - 1).num_elements() != shape.num_elements()) {
      return false;
    }
    term.row = FindScoreRow(*member.bound);
    for (const size_t input : member.inputs) {
      term.operands.push_back(
          input == value - 1
              ? MatrixStack()
              : StackOf(input, shape, BroadcastStrides(ShapeOf(input), shape.rank())));
    }
    return true;
  }

  bool ReadMix(const Member& product, size_t value) {
    const EinsumAxes axes = AxesOf(product);
    const size_t value_side = product.inputs[0] == value - 1 ? 1 : 0;
    const Dims& labels = axes.inputs[1 - value_side];
    const int64_t feature = OtherLabel(axes, labels);
    if (feature < 0 || !HoldsScores(ShapeOf(value - 1)) || !HoldsScores(axes.ShapeOf(labels))) {
      return false;
    }
    const int64_t query = labels[labels.size() - 2], key = labels.back();
    if (OtherLabel(axes, axes.output) != key || Has(axes.inputs[value_side], query)) return false;
    at_.value_size = static_cast<size_t>(axes.sizes[feature]);
    at_.values = Operand(product, axes, value_side, WithMatrix(labels, key, feature));
    const size_t result = infos_.size() - 1;
    at_.result =
        Stack(axes, result,
              result == value ? axes.output : PickLabels(axes.output, OrderOf(members_.back())),
              WithMatrix(labels, query, feature));
    at_.result_shape = ShapeOf(result);
    return true;
  }

  std::span<const Member> members_;
  size_t num_inputs_;
  std::span<const TensorInfo> infos_;
  Attention at_;
};

}  // namespace

RowFunction FindScoreRow(const BoundOp& bound) {
  const std::string_view op = bound.op().name();
  if (bound.output_types().size() != 1 || bound.output_types()[0] != DType::kFloat32)
    return nullptr;
  if (op == "Select" || op == "SelectV2") return SelectVectorRow;
  const bool takes_floats =
      bound.op().kernel == ElementwiseKernel && bound.input_types()[0] == DType::kFloat32;
  return takes_floats ? FindRow(op, DType::kFloat32) : nullptr;
}

std::unique_ptr<Loop> LowerAttention(const Fusion& fusion, std::span<const TensorInfo> infos) {
  return AttentionReader(fusion, infos).Read();
}

}  // namespace tensorloom
