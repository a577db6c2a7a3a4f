// The fused LSTM and GRU cells of TensorFlow 1's models, for inference.
#include <algorithm>
#include <array>

#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/nn/tensor_math.h"

namespace tensorloom {
namespace {

void RequireShape(ShapeContext& c, int index, const Shape& expected) {
  TL_REQUIRE(c.input(index).IsCompatibleWith(expected), c.input_name(index), " must have shape ",
             expected, ", but is ", c.input(index));
}

// [x, h] * weights + bias, for a batch and a state that are not empty.
Tensor Project(const Tensor& x, const Tensor& h, const Tensor& weights, const Tensor& bias) {
  const auto rows = static_cast<size_t>(h.dim(0));
  Tensor joined(DType::kFloat32, {h.dim(0), weights.dim(0)});
  float* to = joined.mutable_data<float>();
  for (size_t row = 0; row < rows; ++row) {
    for (const Tensor* part : {&x, &h}) {
      const size_t size = part->size() / rows;
      to = std::copy_n(part->data<float>() + row * size, size, to);
    }
  }
  Tensor result(DType::kFloat32, {h.dim(0), weights.dim(1)});
  MultiplyByWeights(joined, false, weights, false, {.bias = bias.data<float>()}, result);
  return result;
}

// The block of columns that belongs to one gate.
Tensor GateOf(const Tensor& gates, int index, const Shape& state) {
  return Columns(gates, index * state.dim(1), state.dim(1));
}

// BlockLSTM takes the inputs of LSTMBlockCell after one of its own, and x has a leading time axis.
int FirstCellInput(const OpContext& c) { return c.op_name() == "LSTMBlockCell" ? 0 : 1; }

void LstmShape(ShapeContext& c) {
  const int first = FirstCellInput(c);
  const Shape x = c.InputWithRank(first, 2 + first);
  const Shape state = MergeShapes(c.InputWithRank(first + 1, 2), c.input(first + 2),
                                  "The shapes of cs_prev and h_prev");
  const int64_t cells = state.dim(1);
  MergeDims(x.dim(-2), state.dim(0), "The batch sizes of x and of the state");
  RequireShape(c, first + 3, {AddDims(x.dim(-1), cells), MultiplyDims(4, cells)});
  for (int i = 4; i < 7 && c.attrs().GetBool("use_peephole"); ++i) {
    RequireShape(c, first + i, {cells});
  }
  RequireShape(c, first + 7, {MultiplyDims(4, cells)});
  if (first > 0) {
    c.RequireScalar(0);
    const int64_t steps = c.IntValue(0).value_or(0);
    TL_REQUIRE(steps >= 0 && (x.dim(0) == kUnknownDim || steps <= x.dim(0)), "seq_len_max is ",
               steps, ", but x has ", x.dim(0), " steps");
  }
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, x.WithDim(-1, cells));
}

// The outputs of one step, in the order of the ops': i, cs, f, o, ci, co, h.
using LstmValues = std::array<Tensor, 7>;

LstmValues LstmStep(const KernelContext& c, const Tensor& x, const Tensor& cs_prev,
                    const Tensor& h_prev) {
  const int first = FirstCellInput(c);
  const Tensor gates = Project(x, h_prev, c.input(first + 3), c.input(first + 7));
  // The second version has no forget bias, and has the forget gate before the cell input.
  const bool is_v2 = !c.attrs().Has("forget_bias");
  const auto gate = [&](int index, int peephole, const Tensor& state, float bias) {
    Tensor sum = Apply("AddV2", GateOf(gates, index, state.shape()), bias);
    if (c.attrs().GetBool("use_peephole")) {
      ApplyInPlace("AddV2", sum, Apply("Mul", state, c.input(first + peephole)));
    }
    ApplyInPlace("Sigmoid", sum);
    return sum;
  };
  const Tensor i = gate(0, 4, cs_prev, 0);
  const Tensor f = gate(is_v2 ? 1 : 2, 5, cs_prev, is_v2 ? 0 : c.attrs().GetFloat("forget_bias"));
  const Tensor ci = Apply("Tanh", GateOf(gates, is_v2 ? 2 : 1, cs_prev.shape()));
  Tensor cs = Apply("AddV2", Apply("Mul", i, ci), Apply("Mul", f, cs_prev));
  if (const float clip = c.attrs().GetFloat("cell_clip"); clip > 0) {
    ApplyInPlace("Minimum", cs, clip);
    ApplyInPlace("Maximum", cs, -clip);
  }
  const Tensor o = gate(3, 6, cs, 0);
  const Tensor co = Apply("Tanh", cs);
  return {i, cs, f, o, ci, co, Apply("Mul", o, co)};
}

void LstmKernel(KernelContext& c) {
  const int first = FirstCellInput(c);
  std::array<std::byte*, 7> outputs;
  for (int i = 0; i < c.num_outputs(); ++i) outputs[i] = c.AllocateZeros(i).mutable_data();
  Tensor cs = c.input(first + 1);
  Tensor h = c.input(first + 2);
  const Shape step_shape = c.input(first).shape().Slice(first);
  const int64_t steps = first > 0 ? c.input(0).ToInt("seq_len_max") : 1;
  for (int64_t step = 0; step < steps && !h.empty(); ++step) {
    const auto start = static_cast<size_t>(step * step_shape.num_elements());
    const LstmValues values = LstmStep(c, c.input(first).View(start, step_shape), cs, h);
    for (size_t i = 0; i < values.size(); ++i) {
      outputs[i] = std::copy_n(values[i].data(), h.size_in_bytes(), outputs[i]);
    }
    cs = values[1];
    h = values[6];
  }
}

void GruShape(ShapeContext& c) {
  const Shape x = c.InputWithRank(0, 2);
  const Shape state = c.InputWithRank(1, 2);
  const int64_t batch = MergeDims(x.dim(0), state.dim(0), "The batch sizes of x and h_prev");
  const int64_t cells = state.dim(1);
  RequireShape(c, 2, {AddDims(x.dim(1), cells), MultiplyDims(2, cells)});
  RequireShape(c, 3, {AddDims(x.dim(1), cells), cells});
  RequireShape(c, 4, {MultiplyDims(2, cells)});
  RequireShape(c, 5, {cells});
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, {batch, cells});
}

void GruKernel(KernelContext& c) {
  const Tensor& x = c.input(0);
  const Tensor& h = c.input(1);
  if (h.empty()) {
    for (int i = 0; i < c.num_outputs(); ++i) c.Allocate(i);
    return;
  }
  const Tensor gates = Apply("Sigmoid", Project(x, h, c.input(2), c.input(4)));
  const Tensor reset = GateOf(gates, 0, h.shape());
  const Tensor update = GateOf(gates, 1, h.shape());
  const Tensor fresh = Apply("Tanh", Project(x, Apply("Mul", h, reset), c.input(3), c.input(5)));
  c.SetOutput(0, reset);
  c.SetOutput(1, update);
  c.SetOutput(2, fresh);
  c.SetOutput(3, Apply("AddV2", Apply("Mul", update, Apply("Sub", h, fresh)), fresh));
}

}  // namespace

void RegisterRecurrentOps(OpRegistry& registry) {
  for (const char* name : {"LSTMBlockCell", "BlockLSTM", "BlockLSTMV2"}) {
    registry.Add(name).SetShape(LstmShape).SetKernel(LstmKernel, Widen::kHalves);
  }
  registry.Add("GRUBlockCell").SetShape(GruShape).SetKernel(GruKernel);
}

}  // namespace tensorloom
