// Decodes the output of a model trained with connectionist temporal classification.
#include <algorithm>

#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

// The input is [time, batch, classes]. The labels come out as a sparse [batch, longest] matrix.
void GreedyDecoderShape(ShapeContext& c) {
  const Shape inputs = c.InputWithRank(0, 3);
  const int64_t batch = MergeDims(inputs.dim(1), c.InputWithRank(1, 1).dim(0),
                                  "The batch sizes of inputs and sequence_length");
  TL_REQUIRE(inputs.dim(0) != 0, "The inputs ", inputs, " have no time steps");
  const int64_t classes = inputs.dim(2);
  const int64_t blank = c.attrs().GetInt("blank_index");
  TL_REQUIRE(classes == kUnknownDim || (blank >= -classes && blank < classes), "blank_index is ",
             blank, ", but there are ", classes, " classes");
  c.SetOutput(0, {kUnknownDim, 2});
  c.SetOutput(1, {kUnknownDim});
  c.SetOutput(2, {2});
  c.SetOutput(3, {batch, 1});
}

void GreedyDecoderKernel(KernelContext& c) {
  const Tensor& inputs = c.input(0);
  const int64_t batch = inputs.dim(1);
  const int64_t classes = inputs.dim(2);
  const int64_t blank = (c.attrs().GetInt("blank_index") + classes) % classes;
  const bool merges = c.attrs().GetBool("merge_repeated");
  Tensor& costs = c.AllocateZeros(3);
  Dims indices, labels;
  int64_t longest = 0;
  for (int64_t row = 0; row < batch; ++row) {
    const int64_t steps = c.input(1).data<int32_t>()[row];
    TL_REQUIRE(steps <= inputs.dim(0), "sequence_length[", row, "] = ", steps, " is more than the ",
               inputs.dim(0), " time steps");
    int64_t length = 0;
    int64_t label = -1;
    for (int64_t step = 0; step < steps; ++step) {
      const int64_t previous = label;
      Dispatch(kFloats, inputs.dtype(), [&]<class T>() {
        const T* scores = inputs.data<T>() + (step * batch + row) * classes;
        label = std::max_element(scores, scores + classes) - scores;
        costs.mutable_data<T>()[row] -= scores[label];
      });
      if (label == blank || (merges && label == previous)) continue;
      indices.push_back(row);
      indices.push_back(length++);
      labels.push_back(label);
    }
    longest = std::max(longest, length);
  }
  c.SetOutput(0,
              Tensor::FromInts(DType::kInt64, {static_cast<int64_t>(labels.size()), 2}, indices));
  c.SetOutput(1, Tensor::IntVector(DType::kInt64, labels));
  c.SetOutput(2, Tensor::IntVector(DType::kInt64, Dims{batch, longest}));
}

}  // namespace

void RegisterCtcOps(OpRegistry& registry) {
  registry.Add("CTCGreedyDecoder")
      .SetShape(GreedyDecoderShape)
      .SetKernel(GreedyDecoderKernel)
      .SetNotDifferentiable();
}

}  // namespace tensorloom
