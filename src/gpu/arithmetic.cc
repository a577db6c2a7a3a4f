#include "gpu/arithmetic.h"

#include "gpu/commands.h"
#include "gpu/terms.h"

namespace tensorloom::gpu {
namespace {

// One pass of a reduction leaves one partial result for this many terms.
constexpr int64_t kTermsPerPass = 64;

// `input` as [outer, length, inner], reduced to [outer, inner].
Tensor ReduceMiddle(std::string_view op, Tensor input, int64_t outer, int64_t length,
                    int64_t inner) {
  while (length != 1) {
    const int64_t parts = std::max<int64_t>(DivideRoundingUp(length, kTermsPerPass), 1);
    Tensor partial = Tensor::OnDevice(input.dtype(), {outer, parts, inner});
    Run(ReduceCommand{.op = op,
                      .source = input,
                      .result = partial,
                      .length = length,
                      .parts = parts,
                      .inner = inner},
        outer * parts * inner);
    input = std::move(partial);
    length = parts;
  }
  return input;
}

}  // namespace

bool CanMap(std::string_view op, const DTypes& inputs, DType output) {
  return Command(FormulaQuery{.op = op, .inputs = inputs, .output = output}).Ask();
}

Tensor Map(std::string_view op, std::span<const Tensor> inputs, DType dtype, const Shape& shape,
           float setting) {
  Tensor result = Tensor::OnDevice(dtype, shape);
  if (result.empty()) return result;
  Term term{.op = op, .operands = {}, .dtype = dtype, .alpha = setting};
  for (size_t i = 0; i < inputs.size(); ++i) term.operands.push_back(static_cast<int64_t>(i));
  ExpressionDispatch({&term, 1}, inputs, shape, result).Run();
  return result;
}

Tensor Map(std::string_view op, std::initializer_list<Tensor> inputs) {
  return Map(op, inputs, inputs.begin()->dtype(), inputs.begin()->shape());
}

bool CanReduce(std::string_view op, DType dtype) {
  return Command(ReducerQuery{.op = op, .dtype = dtype}).Ask();
}

Tensor Reduce(std::string_view op, Tensor input, const AxisSet& axes, const Shape& shape) {
  if (shape.num_elements() == 0) return Tensor::OnDevice(input.dtype(), shape);
  if (input.empty()) return ReduceMiddle(op, input, shape.num_elements(), 0, 1).Reshaped(shape);
  // Each run of neighbouring axes is reduced at once, from the innermost.
  const Shape full = input.shape();
  int64_t inner = 1;
  for (int end = full.rank(); end > 0;) {
    int begin = end;
    while (begin > 0 && axes[begin - 1]) --begin;
    if (begin == end) {
      inner *= full.dim(--end);
      continue;
    }
    input = ReduceMiddle(op, input, full.Slice(0, begin).num_elements(),
                         full.Slice(begin, end).num_elements(), inner);
    end = begin;
  }
  return input.Reshaped(shape);
}

void FindExtremes(std::string_view op, const Tensor& input, int axis, Tensor& result) {
  Run(ExtremeCommand{.is_max = op == "ArgMax",
                     .source = input,
                     .result = result,
                     .length = input.dim(axis),
                     .inner = input.shape().Slice(axis + 1).num_elements()},
      static_cast<int64_t>(result.size()));
}

Tensor Softmax(std::string_view op, const Tensor& logits) {
  Tensor result = Tensor::OnDevice(logits.dtype(), logits.shape());
  if (result.empty()) return result;
  const int64_t columns = logits.dim(-1);
  Run(
      SoftmaxCommand{
          .is_log = op == "LogSoftmax", .logits = logits, .result = result, .columns = columns},
      static_cast<int64_t>(result.size()) / columns);
  return result;
}

}  // namespace tensorloom::gpu
