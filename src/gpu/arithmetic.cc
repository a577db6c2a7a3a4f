#include "gpu/arithmetic.h"

#include "compute/strided_copy.h"
#include "gpu/command.h"

namespace tensorloom::gpu {
namespace {

// One pass of a reduction leaves one partial result for this many terms.
constexpr int64_t kTermsPerPass = 64;
// A workgroup computes a square of the product with this side.
constexpr int64_t kTile = 64;

int64_t DivideRoundingUp(int64_t a, int64_t b) { return (a + b - 1) / b; }

// A scalar from the host travels as a parameter, which saves uploading it.
bool IsImmediate(const Tensor& input) {
  return input.size() == 1 && input.element_size() == 4 && !input.is_on_device();
}

// `input` as [outer, length, inner], reduced to [outer, inner].
Tensor ReduceMiddle(std::string_view op, Tensor input, int64_t outer, int64_t length,
                    int64_t inner) {
  while (length != 1) {
    const int64_t parts = std::max<int64_t>(DivideRoundingUp(length, kTermsPerPass), 1);
    Tensor partial = Tensor::OnDevice(input.dtype(), {outer, parts, inner});
    Command command("reduce", op, input.dtype());
    command.Read(input).Write(partial).Add({FirstElement(input), length, parts, inner});
    command.Dispatch(outer * parts * inner);
    input = std::move(partial);
    length = parts;
  }
  return input;
}

// The steps between rows and between columns of each matrix, once it is transposed as asked.
Dims MatrixStrides(const Tensor& stack, bool transposed) {
  return transposed ? Dims{1, stack.dim(-1)} : Dims{stack.dim(-1), 1};
}

}  // namespace

bool CanMap(std::string_view op, const DTypes& inputs, DType output) {
  return Device::installed->HasShader(ShaderName("map", op, 0, output, StrJoin(inputs, ",")));
}

Tensor Map(std::string_view op, std::span<const Tensor> inputs, DType dtype, const Shape& shape,
           float setting) {
  Tensor result = Tensor::OnDevice(dtype, shape);
  if (result.empty()) return result;
  std::vector<Dims> strides;
  std::vector<std::string> types;
  for (const Tensor& input : inputs) {
    strides.push_back(BroadcastStrides(input.shape(), shape.rank()));
    types.push_back(StrCat(IsImmediate(input) ? "=" : "", input.dtype()));
  }
  Axes axes(inputs.size());
  for (int axis = 0; axis < shape.rank(); ++axis) {
    Dims along;
    for (const Dims& each : strides) along.push_back(each[axis]);
    axes.Append(shape.dim(axis), along);
  }
  Command command("map", op, axes.rank(), dtype, StrJoin(types, ","));
  command.Write(result).AddFloat(setting);
  for (const Tensor& input : inputs) {
    if (IsImmediate(input)) {
      command.Add({*input.data<uint32_t>()});
    } else {
      command.Read(input).Add({FirstElement(input)});
    }
  }
  command.Add(axes.parameters()).Dispatch(axes.num_elements());
  return result;
}

Tensor Map(std::string_view op, std::initializer_list<Tensor> inputs) {
  return Map(op, inputs, inputs.begin()->dtype(), inputs.begin()->shape());
}

bool CanReduce(std::string_view op, DType dtype) {
  return Device::installed->HasShader(ShaderName("reduce", op, dtype));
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
  Command command("extreme", op, input.dtype(), result.dtype());
  command.Read(input).Write(result);
  command.Add({FirstElement(input), input.dim(axis), input.shape().Slice(axis + 1).num_elements()});
  command.Dispatch(static_cast<int64_t>(result.size()));
}

Tensor Softmax(std::string_view op, const Tensor& logits) {
  Tensor result = Tensor::OnDevice(logits.dtype(), logits.shape());
  if (result.empty()) return result;
  Command command("softmax", op);
  command.Read(logits).Write(result).Add({FirstElement(logits), logits.dim(-1)});
  command.Dispatch(static_cast<int64_t>(result.size()) / logits.dim(-1));
  return result;
}

void MatMul(const Tensor& left, bool transpose_left, const Tensor& right, bool transpose_right,
            Tensor& result) {
  if (result.empty()) return;
  const Dims left_strides = BroadcastStrides(left.shape(), result.rank());
  const Dims right_strides = BroadcastStrides(right.shape(), result.rank());
  Axes stack(2);
  for (int axis = 0; axis < result.rank() - 2; ++axis) {
    stack.Append(result.dim(axis), {left_strides[axis], right_strides[axis]});
  }
  const int64_t rows = result.dim(-2);
  const int64_t columns = result.dim(-1);
  Command command("matmul", stack.rank());
  command.Read(left).Read(right).Write(result);
  command.Add(
      {FirstElement(left), FirstElement(right), rows, columns, left.dim(transpose_left ? -2 : -1)});
  command.Add(MatrixStrides(left, transpose_left)).Add(MatrixStrides(right, transpose_right));
  command.Add(stack.parameters())
      .Dispatch(stack.num_elements() * DivideRoundingUp(rows, kTile) *
                DivideRoundingUp(columns, kTile));
}

}  // namespace tensorloom::gpu
