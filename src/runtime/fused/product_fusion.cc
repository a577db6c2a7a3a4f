// A product whose bias, residual and activation are applied as its sums leave the registers.
#include <algorithm>
#include <optional>
#include <utility>

#include "framework/shape_context.h"
#include "ops/linalg/einsum_equation.h"
#include "ops/nn/convolution_geometry.h"
#include "ops/nn/tensor_math.h"
#include "runtime/fused/fusion.h"

namespace tensorloom {
namespace {

// How many axes a dense Einsum contracts; 0 for any other.
size_t DenseDepthRank(const BoundOp& bound) {
  const EinsumEquation equation = EinsumEquation::Parse(bound.attrs().GetString("equation"));
  if (equation.inputs.size() != 2) return 0;
  const std::string& left = equation.inputs[0];
  const std::string& right = equation.inputs[1];
  if (right.find(kEllipsis) != std::string::npos) return 0;
  for (size_t rank = 1; rank <= left.size() && rank < right.size(); ++rank) {
    const std::string rows = left.substr(0, left.size() - rank);
    std::string labels = rows + right;
    std::ranges::sort(labels);
    if (left.ends_with(right.substr(0, rank)) && equation.output == rows + right.substr(rank) &&
        std::ranges::adjacent_find(labels) == labels.end()) {
      return rank;
    }
  }
  return 0;
}

// Whether broadcasting repeats all of `operand`, in order, along the leading axes of `result`.
bool RepeatsAlong(const Shape& operand, const Shape& result) {
  if (operand.rank() > result.rank()) return false;
  const int64_t* end = operand.dims().end();
  const int64_t* first =
      std::find_if(operand.dims().begin(), end, [](int64_t n) { return n != 1; });
  return std::equal(first, end, result.dims().end() - (end - first));
}

class ProductFusion final : public Fusion {
 private:
  enum class Role : uint8_t { kView, kBias, kAdd, kRelu, kRelu6, kLeakyRelu, kPrelu };

  static Role RoleOf(std::string_view op) {
    if (op == "BiasAdd" || op == "_ApplyScales") return Role::kBias;
    if (op.starts_with("Add")) return Role::kAdd;
    if (op == "Relu") return Role::kRelu;
    if (op == "Relu6") return Role::kRelu6;
    if (op == "LeakyRelu") return Role::kLeakyRelu;
    return op == "Prelu" ? Role::kPrelu : Role::kView;
  }

  void Prepare(std::span<const Slot> /*inputs*/) override {
    const BoundOp& head = *members_[0].bound;
    const std::string_view op = head.op().name();
    const Attrs& attrs = head.attrs();
    is_convolution_ = attrs.Has("strides");
    filter_kind_ = FilterKindOf(op);
    if (op == "Einsum") einsum_depth_rank_ = static_cast<int>(DenseDepthRank(head));
    transposes_left_ = attrs.GetBoolOr("transpose_a", false) || attrs.GetBoolOr("adj_x", false);
    transposes_right_ = attrs.GetBoolOr("transpose_b", false) || attrs.GetBoolOr("adj_y", false);
    for (const Member& member : members_) {
      roles_.push_back(RoleOf(member.bound->op().name()));
      if (roles_.back() == Role::kLeakyRelu) leak_ = member.bound->attrs().GetFloat("alpha");
    }
  }

  size_t RunLeading(std::span<Tensor> inputs, Environment& environment, Tensor& value) override {
    const Tensor& left = inputs[0];
    const Tensor& right = inputs[1];
    if (left.empty() || right.empty()) return 0;
    Epilogue epilogue;
    const Tensor* addend = nullptr;
    size_t columns = 0;
    size_t done = 1;
    try {
      value = Tensor(DType::kFloat32, HeadShape(inputs));
      columns = Columns(left, right, value);
      if (value.empty() || columns == 0) return 0;
      for (; done < members_.size(); ++done) {
        if (roles_[done] == Role::kView) {
          View(members_[done], inputs, environment, value);
        } else if (!Absorb(done, inputs, value, columns, epilogue, addend)) {
          break;
        }
      }
    } catch (const Error&) {
      // The member at fault will say so itself.
      return 0;
    }
    // A residual that nothing else needs is in cache already.
    if (addend != nullptr && addend->is_exclusive() && addend != &left && addend != &right &&
        last_users_[addend - inputs.data()] < done && epilogue.bias != epilogue.addend &&
        epilogue.slopes != epilogue.addend) {
      value = addend->View(0, value.shape());
    }
    if (is_convolution_) {
      const Window window = geometry_->WindowOf(left.shape(), right.shape());
      const ChannelGroups channels =
          geometry_->ChannelsOf(filter_kind_, left.shape(), right.shape());
      ConvolveFloats(window, channels, left, right, epilogue, value);
    } else {
      Tensor matrix = value.View(
          0, {static_cast<int64_t>(value.size() / columns), static_cast<int64_t>(columns)});
      MultiplyByWeights(left, transposes_left_, right, transposes_right_, epilogue, matrix);
    }
    return done;
  }

  const Shape& HeadShape(std::span<const Tensor> inputs) {
    if (inputs[0].shape() == left_shape_ && inputs[1].shape() == right_shape_) return head_shape_;
    const BoundOp& head = *members_[0].bound;
    if (is_convolution_ && !geometry_) geometry_.emplace(head.attrs());
    Shape shape = Shape::Unknown();
    ShapeContext context(head, inputs.first(2), {&shape, 1});
    head.op().shape(context);
    left_shape_ = inputs[0].shape();
    right_shape_ = inputs[1].shape();
    return head_shape_ = shape;
  }

  // 0 unless the head is one product of two matrices, or a convolution.
  size_t Columns(const Tensor& left, const Tensor& right, const Tensor& result) const {
    if (einsum_depth_rank_ > 0) {
      return static_cast<size_t>(right.shape().Slice(einsum_depth_rank_).num_elements());
    }
    const auto is_single = [](const Tensor& x) {
      return std::cmp_equal(x.size(), x.dim(-1) * x.dim(-2));
    };
    const bool fits =
        is_convolution_ || (is_single(right) && (!transposes_left_ || is_single(left)));
    return fits ? static_cast<size_t>(result.dim(-1)) : 0;
  }

  // A view does not look at the elements, so it can be taken before they are computed.
  static void View(const Member& member, std::span<const Tensor> inputs, Environment& environment,
                   Tensor& value) {
    Tensor operands[] = {std::exchange(value, {}),
                         member.inputs.size() > 1 ? inputs[member.inputs[1]] : Tensor()};
    RunKernel({*member.bound,
               member.name,
               environment,
               std::span(operands).first(member.inputs.size()),
               {&value, 1}});
  }

  // Returns whether the epilogue can do that member's work too.
  bool Absorb(size_t index, std::span<const Tensor> inputs, const Tensor& value, size_t columns,
              Epilogue& epilogue, const Tensor*& addend) const {
    if (epilogue.activation != Activation::kNone) return false;
    const Role role = roles_[index];
    if (role == Role::kRelu || role == Role::kRelu6 || role == Role::kLeakyRelu) {
      epilogue.activation = role == Role::kRelu    ? Activation::kRelu
                            : role == Role::kRelu6 ? Activation::kRelu6
                                                   : Activation::kLeakyRelu;
      epilogue.leak = leak_;
      return true;
    }
    const Tensor& operand = inputs[std::ranges::min(members_[index].inputs)];
    const bool is_per_column =
        operand.size() == columns && RepeatsAlong(operand.shape(), value.shape());
    if (role == Role::kPrelu) {
      if (!is_per_column) return false;
      epilogue.activation = Activation::kPrelu;
      epilogue.slopes = operand.data<float>();
      return true;
    }
    if (role == Role::kBias &&
        (operand.rank() != 1 || value.rank() < 2 || operand.dim(0) != value.dim(-1))) {
      return false;
    }
    // The epilogue adds its bias first, and a sum in another order loses what the addend cancels.
    if (addend != nullptr) return false;
    if (is_per_column && epilogue.bias == nullptr) {
      epilogue.bias = operand.data<float>();
      return true;
    }
    if (operand.shape() != value.shape()) return false;
    addend = &operand;
    epilogue.addend = operand.data<float>();
    return true;
  }

  std::vector<Role> roles_;
  float leak_ = 0;
  bool is_convolution_ = false;
  std::optional<ConvolutionGeometry> geometry_;
  FilterKind filter_kind_ = FilterKind::kGrouped;
  int einsum_depth_rank_ = 0;
  bool transposes_left_ = false;
  bool transposes_right_ = false;
  // As in the latest run.
  Shape left_shape_ = Shape::Unknown();
  Shape right_shape_;
  Shape head_shape_;
};

}  // namespace

std::unique_ptr<Fusion> NewProductFusion() { return std::make_unique<ProductFusion>(); }

bool IsDenseEinsum(const BoundOp& bound) {
  try {
    return bound.op().name() == "Einsum" && bound.num_inputs() == 2 && DenseDepthRank(bound) > 0;
  } catch (const Error&) {
    // The step fails again if it is reached.
    return false;
  }
}

}  // namespace tensorloom
