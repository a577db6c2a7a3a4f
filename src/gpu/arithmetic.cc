#include "gpu/arithmetic.h"

#include <utility>

#include "gpu/terms.h"
#include "gpu/tree.h"

namespace tensorloom::gpu {
namespace {

// About as many lanes as keep a large GPU busy.
constexpr int64_t kLanesWanted = 1 << 16;
// A lane takes up to so many terms to save a pass, and never many more, so that sums stay accurate.
constexpr int64_t kTermsWorthAPass = 64;
constexpr int64_t kMostTerms = 1024;

// For `teams` results of `steps` loads each. Powers of 4 keep the shaders few.
int64_t ChooseTeamSize(int64_t teams, int64_t steps, int64_t inner) {
  // Enough neighbouring lanes must read neighbouring elements.
  const int64_t least = inner == 1 ? 16 : 1;
  const int64_t most = inner < 4 ? kWorkgroupSize : kWorkgroupSize / 4;
  int64_t size = 1;
  while (size < most && 4 * size <= steps &&
         (size < least || teams * size < kLanesWanted || steps > size * kMostTerms)) {
    size *= 4;
  }
  return size;
}

int64_t ChooseParts(int64_t lanes, int64_t terms_per_lane) {
  if (terms_per_lane <= kTermsWorthAPass) return 1;
  return std::max(std::min(kLanesWanted / lanes, terms_per_lane / 8),
                  DivideRoundingUp(terms_per_lane, kMostTerms));
}

int64_t WorkgroupsFor(int64_t teams, int64_t team_size) {
  return DivideRoundingUp(teams * team_size, kWorkgroupSize);
}

}  // namespace

bool CanMap(std::string_view op, const DTypes& inputs, DType output) {
  return Command(FormulaQuery{.op = op, .inputs = inputs, .output = output}).Ask();
}

Tensor Map(std::string_view op, std::span<const Tensor> inputs, DType dtype, const Shape& shape,
           float setting) {
  Tree tree(inputs);
  tree.Add(op, {}, dtype);
  Term& term = tree.terms[0];
  term.alpha = setting;
  for (size_t i = 0; i < inputs.size(); ++i) term.operands.push_back(static_cast<int64_t>(i));
  return tree.Run(shape);
}

Tensor Map(std::string_view op, std::initializer_list<Tensor> inputs) {
  return Map(op, inputs, inputs.begin()->dtype(), inputs.begin()->shape());
}

bool CanReduce(std::string_view op, DType dtype) {
  return Command(ReducerQuery{.op = op, .dtype = dtype}).Ask();
}

// Each pass takes the innermost run of the axes, and leaves of it one element or some parts.
Tensor Reduce(std::string_view op, Tree tree, Shape full, const AxisSet& axes, DType dtype,
              const Shape& shape) {
  const int64_t size = shape.num_elements();
  if (size == 0) return Tensor::OnDevice(dtype, shape);
  const int64_t divisor = full.num_elements() / size;
  const bool finds_place = op.starts_with("Arg");
  for (;;) {
    int end = full.rank();
    while (end > 0 && (!axes[end - 1] || full.dim(end - 1) == 1)) --end;
    int begin = end;
    while (begin > 0 && (axes[begin - 1] || full.dim(begin - 1) == 1)) --begin;
    const int64_t length = divisor == 0 ? 0 : full.Slice(begin, end).num_elements();
    const int64_t inner = divisor == 0 ? 1 : full.Slice(end).num_elements();
    const int64_t results = divisor == 0 ? size : full.num_elements() / length;

    const bool has_vectors = inner == 1 ? length % 4 == 0 : inner % 4 == 0 && !finds_place;
    const BoundTerms bound(tree.terms, tree.operands, full, has_vectors ? 4 : 1);
    const int64_t teams = inner == 1 ? results : results / bound.width();
    const int64_t steps = inner == 1 ? length / bound.width() : length;
    const int64_t team_size = ChooseTeamSize(teams, steps, DivideRoundingUp(inner, bound.width()));
    const int64_t parts = finds_place ? 1 : ChooseParts(teams * team_size, steps / team_size);

    const bool is_last = results * parts == size;
    // The run may begin with an axis of one element that is not reduced.
    for (int axis = begin; axis < end; ++axis)
      full = full.WithDim(axis, axis == end - 1 ? parts : 1);
    const DType wide = IsHalf(dtype) ? DType::kFloat32 : dtype;
    Tensor result = Tensor::OnDevice(is_last ? dtype : wide, is_last ? shape : full);
    Run(ReduceCommand{.op = op == "Mean" && !is_last ? "Sum" : op,
                      .tree = bound.fields(),
                      .result = result,
                      .team_size = team_size,
                      .is_strided = inner != 1,
                      .teams = teams * parts,
                      .length = length,
                      .parts = parts,
                      .inner = inner,
                      .divisor = divisor},
        WorkgroupsFor(teams * parts, team_size));
    if (is_last) return result;
    tree = Tree({&result, 1});
  }
}

Tensor Reduce(std::string_view op, const Tensor& input, const AxisSet& axes, const Shape& shape) {
  if (std::cmp_equal(input.size(), shape.num_elements())) return input.Reshaped(shape);
  return Reduce(op, Tree({&input, 1}), input.shape(), axes, input.dtype(), shape);
}

Tensor Scan(std::string_view op, const Tensor& input, int axis, bool is_exclusive,
            bool is_reversed) {
  Tensor result = Tensor::OnDevice(input.dtype(), input.shape());
  if (result.empty()) return result;
  const int64_t length = input.dim(axis);
  const int64_t lines = input.shape().num_elements() / length;
  // A stretch of a product could overflow where the whole has long been 0.
  int64_t team_size = 1;
  while (op == "Sum" && team_size < kWorkgroupSize && length >= 64 * team_size &&
         lines * team_size < kLanesWanted) {
    team_size *= 16;
  }
  Run(ScanCommand{.op = op,
                  .source = input,
                  .result = result,
                  .is_exclusive = is_exclusive,
                  .is_reversed = is_reversed,
                  .team_size = team_size,
                  .teams = lines,
                  .length = length,
                  .inner = input.shape().Slice(axis + 1).num_elements()},
      WorkgroupsFor(lines, team_size));
  return result;
}

}  // namespace tensorloom::gpu
