// The `fused_ops` attribute: element-wise ops that follow a product or a convolution in one node.
// Their operands are the node's inputs from number 2 on.
#pragma once

#include <string>
#include <vector>

#include "autodiff/gradient.h"
#include "compute/epilogue.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"

namespace tensorloom {

namespace gpu {
class EpilogueStage;
}

class FusedOps {
 public:
  // There are none if the op has no such attribute.
  explicit FusedOps(const Attrs& attrs);

  // Throws unless the operands suit a result of this shape.
  void CheckOperands(const ShapeContext& c, const Shape& result, int channel_axis) const;

  // How the ops are shared out in one run: the first `count` go into the microkernel.
  struct Split {
    Epilogue epilogue;
    size_t count = 0;
  };
  Split SplitForEpilogue(const KernelContext& c, int channel_axis) const;

  // Applies the ops that the epilogue did not.
  void Finish(const KernelContext& c, const Split& split, int channel_axis, Tensor& result) const;

  // All the ops, for the GPU.
  std::vector<gpu::EpilogueStage> ToGpuEpilogue(const KernelContext& c, int channel_axis) const;

  // Adds the ops one by one, in the current mode. `inputs` are the node's.
  Value EmitUnfused(Value result, const Values& inputs, const Attrs& attrs, int inner_dims) const;

 private:
  struct Step {
    std::string op;
    int first_input;
  };

  std::vector<Step> steps_;
  int end_of_inputs_ = 2;
};

// The gradient of a fused node: it computes the node again as `product`, with those attributes, and
// plain ops. `inner_dims` is the number of dimensions after the channels.
void FusedGradient(GradientContext& c, std::string_view product, const Attrs& product_attrs,
                   int inner_dims);

}  // namespace tensorloom
