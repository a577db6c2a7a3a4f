#include "runtime/passes/match_int8_layer.h"

#include <algorithm>

#include "runtime/passes/describe_fusion.h"

namespace tensorloom {
namespace {

constexpr float kTopLevel = 127;
// Deeper sums could overflow.
constexpr int64_t kMaxDepth = INT32_MAX / (127 * 128);
// With less, a scale could be infinite.
constexpr float kMinEpsilon = 1e-30F;

// Each method takes kNoSlot for a value that did not match, and then does not match either.
class Matcher {
 public:
  Matcher(const PlanIndex& index, const Facts& facts) : index_(index), facts_(facts) {}

  bool Run(const Step& division) {
    const Step* scales = Made(division.inputs[1], "Mul");
    const Slot sums = division.inputs[0];
    if (scales == nullptr || !MatchProduct(sums)) return false;
    for (const int side : {0, 1}) {
      layer.weight_scales = scales->inputs[side];
      if (layer.IsPerOutput(facts_.ShapeOf(layer.weight_scales)) &&
          IsRowScale(scales->inputs[1 - side], facts_.ShapeOf(sums).rank())) {
        // Views keep the elements in order, but only sizes that are known say where rows end.
        return !has_reshapes_ || std::ranges::count(layer.rows.dims(), kUnknownDim) <= 1;
      }
    }
    return false;
  }

  Int8Layer layer{};

 private:
  Step* Made(Slot slot) const { return slot == kNoSlot ? nullptr : index_.Producer(slot); }

  const Step* Made(Slot slot, std::string_view op) const {
    const Step* step = Made(slot);
    return step != nullptr && Is(*step, op) ? step : nullptr;
  }

  Slot InputOf(Slot slot, std::string_view op) const {
    const Step* step = Made(slot, op);
    return step != nullptr ? step->inputs[0] : kNoSlot;
  }

  // The input of a cast from that dtype.
  Slot BeforeCast(Slot slot, DType from) const {
    const Step* cast = Made(slot, "Cast");
    return cast != nullptr && cast->bound->input_types()[0] == from ? cast->inputs[0] : kNoSlot;
  }

  Slot BeforeViews(Slot slot) {
    for (const Step* step; (step = Made(slot)) != nullptr && IsView(*step);) {
      has_reshapes_ |= !Is(*step, "ExpandDims") && !Is(*step, "Squeeze");
      slot = step->inputs[0];
    }
    return slot;
  }

  // Looks back through bounds that no level is beyond.
  Slot BeforeClipping(Slot slot) const {
    for (const Step* step; (step = Made(slot)) != nullptr; slot = step->inputs[0]) {
      const bool is_both = Is(*step, "ClipByValue");
      const bool is_lower = is_both || Is(*step, "Maximum");
      const bool is_upper = is_both || Is(*step, "Minimum");
      if (!is_lower && !is_upper) break;
      if (is_lower && !(index_.ScalarAt(step->inputs[1]) <= -kTopLevel)) break;
      if (is_upper && !(index_.ScalarAt(step->inputs.back()) >= kTopLevel)) break;
    }
    return slot;
  }

  // 127 / (max |x| + epsilon), over x's last axes.
  bool MatchScale(Slot x, Slot scale) {
    const Step* quotient = Made(scale, "RealDiv");
    if (quotient == nullptr || index_.ScalarAt(quotient->inputs[0]) != kTopLevel) return false;
    const Step* sum = Made(quotient->inputs[1]);
    if (sum == nullptr || !IsAddition(*sum)) return false;
    const size_t side = IsConstant(sum->inputs[0]) ? 1 : 0;
    const Step* greatest = Made(sum->inputs[side], "Max");
    if (greatest == nullptr || !greatest->bound->attrs().GetBool("keep_dims") ||
        InputOf(greatest->inputs[0], "Abs") != x) {
      return false;
    }
    const Shape shape = facts_.ShapeOf(x);
    const Dims axes = index_.IntsAt(greatest->inputs[1]);
    const int first = shape.rank() - static_cast<int>(axes.size());
    if (axes.empty() || first < 0) return false;
    for (int axis = first; axis < shape.rank(); ++axis) {
      if (std::ranges::count(axes, axis) + std::ranges::count(axes, axis - shape.rank()) == 0) {
        return false;
      }
    }
    scale_ = scale;
    layer.x = x;
    layer.rows = shape.Slice(0, first);
    layer.depth = shape.Slice(first);
    layer.epsilon = index_.ScalarAt(sum->inputs[1 - side]);
    return layer.epsilon >= kMinEpsilon && layer.epsilon <= 1;
  }

  bool MatchLevels(Slot levels) {
    const Slot rounded = BeforeClipping(BeforeCast(BeforeViews(levels), DType::kFloat32));
    const Step* scaled = Made(InputOf(rounded, "Round"), "Mul");
    return scaled != nullptr && (MatchScale(scaled->inputs[0], scaled->inputs[1]) ||
                                 MatchScale(scaled->inputs[1], scaled->inputs[0]));
  }

  // TensorFlow's Einsum takes no integers, so there Keras multiplies the levels as floats.
  bool MatchProduct(Slot sums) {
    const Slot integers = BeforeViews(BeforeCast(sums, DType::kInt32));
    const Slot floats = BeforeCast(integers, DType::kFloat32);
    layer.product = Made(floats != kNoSlot ? floats : integers);
    if (layer.product == nullptr) return false;
    const Step& product = *layer.product;
    const int depth_rank = IsAnyMatMul(product) ? 1 : DenseDepthRank(*product.bound);
    if (depth_rank == 0) return false;
    Slot levels = product.inputs[0];
    layer.weights = product.inputs[1];
    if (floats != kNoSlot) {
      levels = BeforeCast(levels, DType::kInt8);
      layer.weights = BeforeCast(layer.weights, DType::kInt8);
    } else if (product.bound->input_types() != DTypes(2, DType::kInt8)) {
      return false;
    }
    return layer.weights != kNoSlot && MatchLevels(levels) &&
           MatchSizes(facts_.ShapeOf(levels), depth_rank, facts_.ShapeOf(sums));
  }

  bool MatchSizes(const Shape& left, int depth_rank, const Shape& sums) {
    const Attrs& attrs = layer.product->bound->attrs();
    Shape right = facts_.ShapeOf(layer.weights);
    const int64_t depth = layer.depth.num_elements();
    const int row_rank = layer.rows.rank();
    if (attrs.GetBoolOr("adj_x", false) || attrs.GetBoolOr("transpose_a", false) || depth <= 0 ||
        depth > kMaxDepth || left.rank() < depth_rank || sums.rank() <= row_rank ||
        right.rank() <= depth_rank || (IsAnyMatMul(*layer.product) && right.rank() != 2)) {
      return false;
    }
    layer.is_depth_first = !attrs.GetBoolOr("adj_y", attrs.GetBoolOr("transpose_b", false));
    if (!layer.is_depth_first) right = {right.dim(1), right.dim(0)};
    // As when an embedding's table gives logits.
    if (const Step* flip = Made(layer.weights, "Transpose");
        flip != nullptr && index_.IntsAt(flip->inputs[1]) == Dims{1, 0}) {
      layer.weights = flip->inputs[0];
      layer.is_depth_first = !layer.is_depth_first;
    }
    layer.outputs = sums.Slice(row_rank);
    const Shape summed = right.Slice(0, depth_rank);
    const int64_t outputs = layer.outputs.num_elements();
    return left.Slice(left.rank() - depth_rank) == summed && summed.num_elements() == depth &&
           sums.Slice(0, row_rank) == layer.rows && layer.rows.num_elements() != 0 && outputs > 0 &&
           right.Slice(depth_rank).num_elements() == outputs;
  }

  // Whether it is the input's scale, with only its trailing axes of size 1 changed.
  bool IsRowScale(Slot slot, int rank) {
    if (facts_.ShapeOf(slot).rank() != rank) return false;
    const int row_rank = layer.rows.rank();
    while (slot != scale_) {
      const Shape shape = facts_.ShapeOf(slot);
      const Step* step = Made(slot);
      if (step == nullptr || shape.rank() < row_rank || shape.Slice(0, row_rank) != layer.rows ||
          shape.Slice(row_rank).num_elements() != 1) {
        return false;
      }
      if (Is(*step, "Transpose")) {
        const Dims order = index_.IntsAt(step->inputs[1]);
        for (int axis = 0; axis < row_rank; ++axis) {
          if (order.size() != shape.dims().size() || order[axis] != axis) return false;
        }
      } else if (!IsView(*step)) {
        return false;
      }
      has_reshapes_ |= Is(*step, "Reshape");
      slot = step->inputs[0];
    }
    return true;
  }

  const PlanIndex& index_;
  const Facts& facts_;
  Slot scale_ = kNoSlot;
  bool has_reshapes_ = false;
};

}  // namespace

bool Int8Layer::IsPerOutput(const Shape& shape) const {
  if (!shape.is_known() || shape.rank() > rows.rank() + outputs.rank()) return false;
  for (int axis = -1; axis >= -shape.rank(); --axis) {
    if (shape.dim(axis) != (axis >= -outputs.rank() ? outputs.dim(axis) : 1)) return false;
  }
  return shape.num_elements() == outputs.num_elements();
}

std::optional<Int8Layer> MatchInt8Layer(const Step& division, const PlanIndex& index,
                                        const Facts& facts) {
  if (!Is(division, "RealDiv") || !IsFloatStep(division)) return std::nullopt;
  Matcher matcher(index, facts);
  try {
    if (matcher.Run(division)) return matcher.layer;
  } catch (const Error&) {
    // A size overflows. The step that has it fails if it is reached.
  }
  return std::nullopt;
}

}  // namespace tensorloom
