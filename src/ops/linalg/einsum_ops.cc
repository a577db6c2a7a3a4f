// Einsum: products, sums, diagonals and transposes of one or two tensors, given by an equation.
#include <algorithm>

#include "autodiff/gradient.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/linalg/einsum_gpu.h"
#include "ops/linalg/einsum_plan.h"

namespace tensorloom {
namespace {

// All that follows from the equation, and from the shapes that it last met.
struct EinsumState {
  explicit EinsumState(const Attrs& attrs)
      : equation(EinsumEquation::Parse(attrs.GetString("equation"))) {}

  EinsumEquation equation;
  std::vector<Shape> shapes;
  std::optional<EinsumAxes> axes;
  std::optional<EinsumPlan> plan;
};

bool Has(std::string_view term, char label) { return term.find(label) != std::string_view::npos; }

void EinsumShape(ShapeContext& c) {
  EinsumState& state = c.State<EinsumState>();
  const EinsumEquation& equation = state.equation;
  const int count = c.num_inputs();
  TL_REQUIRE(count == std::ssize(equation.inputs), "The equation '", equation.ToString(),
             "' takes ", equation.inputs.size(), " inputs, but there are ", count);
  const DType dtype = c.output_type(0);
  TL_REQUIRE(IsFloat(dtype) || IsInteger(dtype) || IsComplex(dtype),
             "The inputs must be numbers, but are ", dtype);
  if (!state.axes || state.shapes.front() != c.input(0) ||
      state.shapes.back() != c.input(count - 1)) {
    std::vector<Shape> shapes;
    for (int i = 0; i < count; ++i) {
      const std::string& term = equation.inputs[i];
      if (!c.input(i).has_rank() && Has(term, kEllipsis)) return;
      shapes.push_back(c.input(i).has_rank() ? c.input(i) : Shape::UnknownOfRank(std::ssize(term)));
    }
    state.axes = EinsumAxes(equation, shapes);
    state.shapes = std::move(shapes);
    state.plan.reset();
  }
  c.SetOutput(0, state.axes->ShapeOf(state.axes->output));
}

void EinsumKernel(KernelContext& c) {
  if (c.inputs().front().empty() || c.inputs().back().empty()) {
    c.AllocateZeros(0);
    return;
  }
  EinsumState& state = c.State<EinsumState>();
  if (!state.plan) {
    CheckedTensorSize(c.output_type(0), c.output_shape(0));
    state.plan.emplace(state.axes.value(), state.shapes);
  }
  c.SetOutput(0, state.plan->Run(c.inputs()));
}

Value Einsum(const EinsumEquation& equation, const Values& inputs) {
  return Emit("Einsum", inputs, {{"equation", equation.ToString()}});
}

// The equation with letters for the axes under its ellipsis, if none of those can be broadcast.
// Then the gradient's product can sum over them.
EinsumEquation WithoutEllipsis(const EinsumEquation& equation, const Values& inputs) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::vector<Shape> shapes;
  for (const Value& input : inputs) {
    if (!input.shape().has_rank()) return equation;
    shapes.push_back(input.shape());
  }
  const EinsumAxes axes(equation, shapes);
  if (axes.sizes.size() > kLetters.size()) return equation;
  EinsumEquation result;
  std::vector<std::optional<int64_t>> seen(axes.sizes.size());
  for (size_t i = 0; i < shapes.size(); ++i) {
    std::string& term = result.inputs.emplace_back();
    for (const int64_t label : axes.inputs[i]) {
      const int64_t size = shapes[i].dims()[term.size()];
      const bool is_shared = label < axes.broadcast_rank && seen[label];
      if (is_shared && (size == kUnknownDim || size != seen[label])) return equation;
      seen[label] = size;
      term += kLetters[label];
    }
  }
  for (const int64_t label : axes.output) result.output += kLetters[label];
  return result;
}

Value OperandGradient(GradientContext& c, const EinsumEquation& equation, int index) {
  const std::string& term = equation.inputs[index];
  EinsumEquation backward = {{equation.output}, ""};
  Values factors = {c.upstream()};
  if (c.num_inputs() == 2) {
    backward.inputs.push_back(equation.inputs[1 - index]);
    factors.push_back(Conjugate(c.input(1 - index)));
  }
  // The term with its ellipsis first and each label once; and without the labels that only it has.
  std::string plain = Has(equation.output, kEllipsis) ? "." : "";
  std::string shared = plain;
  for (const char label : term) {
    if (label == kEllipsis || Has(plain, label)) continue;
    plain += label;
    if (Has(backward.inputs.front(), label) || Has(backward.inputs.back(), label)) shared += label;
  }
  const bool is_direct = shared == plain && !Has(plain, kEllipsis);
  backward.output = is_direct ? term : shared;
  Value gradient = Einsum(backward, factors);
  if (is_direct) return gradient;
  const Value operand = Einsum({{term}, plain}, {c.input(index)});
  if (shared != plain)
    gradient = Einsum({{shared, plain}, plain}, {gradient, Emit("OnesLike", {operand})});
  if (Has(plain, kEllipsis)) gradient = Unbroadcast(gradient, operand);
  return Einsum({{plain}, term}, {gradient});
}

void EinsumGradient(GradientContext& c) {
  const EinsumEquation equation = WithoutEllipsis(c.State<EinsumState>().equation, c.inputs());
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (c.needs(i)) c.Set(i, OperandGradient(c, equation, i));
  }
}

}  // namespace

void RegisterEinsumOps(OpRegistry& registry) {
  registry.Add("Einsum")
      .SetShape(EinsumShape)
      .SetKernel(EinsumKernel, Widen::kAll)
      .SetGradient(EinsumGradient)
      .SetGpu(kGpuEinsum);
}

}  // namespace tensorloom
