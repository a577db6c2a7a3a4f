// The LSTMs and GRUs of models that were exported on a machine with a GPU.
#include <algorithm>

#include "autodiff/gradient.h"
#include "framework/common_effects.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/array/strided_read.h"
#include "ops/cudnn/recurrence.h"

namespace tensorloom {
namespace {

using cudnn::Network;

// The inputs that all these ops start with. Only the third versions have lengths.
enum Input : uint8_t { kSequence, kH, kC, kParams, kLengths };

bool HasLengths(const OpContext& c) { return c.op_name().ends_with("V3"); }
bool IsTimeMajor(const OpContext& c) { return c.attrs().GetBoolOr("time_major", true); }
bool IsLstm(const OpContext& c) { return Network::CellOf(c.attrs()) == cudnn::Cell::kLstm; }
// A backpropagation op takes the three outputs, and then their gradients.
int FirstGradient(const OpContext& c) { return HasLengths(c) ? 8 : 7; }

Network NetworkOf(const OpContext& c, const Shape& sequence, const Shape& state) {
  const int directions = Network::DirectionsOf(c.attrs());
  const int64_t passes = state.dim(IsTimeMajor(c) ? 0 : 1);
  TL_REQUIRE(passes == kUnknownDim || passes % directions == 0,
             "input_h must have a state for each direction of each layer, but has shape ", state);
  return {c.attrs(), passes == kUnknownDim ? passes : passes / directions, state.dim(2),
          sequence.dim(2)};
}

// Checks the common inputs, and returns the shapes of the output and of the two states.
std::array<Shape, 3> OutputShapes(ShapeContext& c) {
  const Shape sequence = c.InputWithRank(kSequence, 3);
  Shape state = c.InputWithRank(kH, 3);
  if (IsLstm(c)) state = MergeShapes(state, c.input(kC), "The shapes of input_h and input_c");
  const int axis = IsTimeMajor(c) ? 1 : 0;
  const int64_t batch =
      MergeDims(sequence.dim(axis), state.dim(axis), "The batch sizes of input and input_h");
  const Network network = NetworkOf(c, sequence, state);
  MergeDims(c.InputWithRank(kParams, 1).dim(0), network.NumParams(),
            "The size of params and the number of weights that the layers have");
  if (network.layers > 1 && c.attrs().GetFloat("dropout") != 0 &&
      c.attrs().GetBoolOr("is_training", true)) {
    Fail(Code::kUnimplemented, "Dropout between cuDNN layers is not supported");
  }
  if (HasLengths(c)) {
    MergeDims(c.InputWithRank(kLengths, 1).dim(0), batch,
              "The number of sequence_lengths and the batch size");
    const int64_t steps = sequence.dim(1 - axis);
    for (const int64_t length : c.IntValues(kLengths).value_or(Dims())) {
      TL_REQUIRE(length >= 0 && (steps == kUnknownDim || length <= steps), "A sequence has length ",
                 length, ", but the input has shape ", sequence);
    }
  }
  return {sequence.WithDim(axis, batch).WithDim(2, MultiplyDims(network.directions, network.units)),
          state, IsLstm(c) ? state : Shape()};
}

void ForwardShape(ShapeContext& c) {
  const std::array<Shape, 3> shapes = OutputShapes(c);
  // Nothing is reserved for backpropagation, which runs the layers again.
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, i < 3 ? shapes[i] : Shape{0});
}

void BackpropShape(ShapeContext& c) {
  const std::array<Shape, 3> shapes = OutputShapes(c);
  for (int i = 0; i < (IsLstm(c) ? 3 : 2); ++i) {
    MergeShapes(c.input(FirstGradient(c) + i), shapes[i],
                "The shapes of an output and its gradient");
  }
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, c.input(i));
}

// Goes between the op's order of axes and time-major order, either way.
Tensor Reorder(const OpContext& c, const Tensor& sequence) {
  if (IsTimeMajor(c)) return sequence;
  const Shape shape = {sequence.dim(1), sequence.dim(0), sequence.dim(2)};
  return ReadStrided(sequence, 0, shape.dims(),
                     {sequence.dim(2), sequence.dim(1) * sequence.dim(2), 1}, shape);
}

// TensorFlow gives cuDNN a state's memory as it is, a pass at a time, whatever its shape says.
cudnn::Signals ReadSignals(const KernelContext& c, int first) {
  const auto matrix = [](const Tensor& x) {
    return x.Reshaped({MultiplyDims(x.dim(0), x.dim(1)), x.dim(2)});
  };
  return {matrix(Reorder(c, c.input(first))),
          {matrix(c.input(first + 1)), IsLstm(c) ? matrix(c.input(first + 2)) : Tensor()}};
}

void WriteSignals(KernelContext& c, const cudnn::Signals& signals) {
  const Shape& shape = c.output_shape(0);
  const Shape time_major = IsTimeMajor(c) ? shape : Shape{shape.dim(1), shape.dim(0), shape.dim(2)};
  c.SetOutput(0, Reorder(c, signals.sequence.Reshaped(time_major)));
  c.SetOutput(1, signals.state.h.Reshaped(c.output_shape(1)));
  if (IsLstm(c)) c.SetOutput(2, signals.state.c.Reshaped(c.output_shape(2)));
}

cudnn::Recurrence RecurrenceOf(const KernelContext& c) {
  const Shape& sequence = c.input(kSequence).shape();
  const int axis = IsTimeMajor(c) ? 1 : 0;
  return {NetworkOf(c, sequence, c.input(kH).shape()), c.input(kParams),
          HasLengths(c) ? c.input(kLengths).ToInts()
                        : Dims(static_cast<size_t>(sequence.dim(axis)), sequence.dim(1 - axis))};
}

void RunForward(KernelContext& c) {
  const bool is_empty = c.input(kH).empty();
  for (int i = is_empty ? 0 : 2; i < c.num_outputs(); ++i) c.AllocateZeros(i);
  if (!is_empty) WriteSignals(c, RecurrenceOf(c).Run(ReadSignals(c, kSequence), false));
}

void RunBackprop(KernelContext& c) {
  for (int i = 0; i < kParams; ++i) c.AllocateZeros(i);
  Tensor& params_gradient = c.AllocateZeros(kParams);
  if (c.input(kH).empty()) return;
  cudnn::Recurrence recurrence = RecurrenceOf(c);
  recurrence.Run(ReadSignals(c, kSequence), true);
  WriteSignals(c, recurrence.Backpropagate(ReadSignals(c, FirstGradient(c)), params_gradient));
}

void ForwardGradient(GradientContext& c) {
  Values inputs = c.inputs();
  for (int i = 0; i < 3; ++i) inputs.push_back(c.output(i));
  for (int i = 0; i < 3; ++i) inputs.push_back(c.upstream(i));
  for (int i = 3; i < c.num_outputs(); ++i) inputs.push_back(c.output(i));
  const std::string_view version = c.op_name().substr(std::string_view("CudnnRNN").size());
  const Values gradients =
      EmitAll(StrCat("CudnnRNNBackprop", version), inputs,
              c.attrs().Pick({"rnn_mode", "input_mode", "direction", "time_major"}));
  for (int i = 0; i <= kParams; ++i) c.Set(i, gradients[i]);
}

}  // namespace

void RegisterCudnnRnnOps(OpRegistry& registry) {
  for (const char* name : {"CudnnRNN", "CudnnRNNV2", "CudnnRNNV3"}) {
    registry.Add(name)
        .SetShape(ForwardShape)
        .SetKernel(RunForward, Widen::kHalves)
        .SetGradient(ForwardGradient)
        .SetEffects(kNoAccess);
  }
  for (const char* name : {"CudnnRNNBackprop", "CudnnRNNBackpropV2", "CudnnRNNBackpropV3"}) {
    registry.Add(name)
        .SetShape(BackpropShape)
        .SetKernel(RunBackprop, Widen::kHalves)
        .SetEffects(kNoAccess);
  }
}

}  // namespace tensorloom
