// Packing and unpacking cuDNN's weights, which TensorFlow 1 keeps in checkpoints a gate at a time.
#include <algorithm>

#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/cudnn/network.h"

namespace tensorloom {
namespace {

// These ops' first inputs are the numbers of layers, of units and of inputs.
constexpr int kNumSizes = 3;

cudnn::Network NetworkOf(const ShapeContext& c) {
  int64_t sizes[kNumSizes];
  for (int i = 0; i < kNumSizes; ++i) {
    c.RequireScalar(i);
    const std::optional<int64_t> size = c.IntValue(i);
    TL_REQUIRE(size.value_or(1) > 0, c.input_name(i), " must be positive, but is ", *size);
    sizes[i] = size.value_or(kUnknownDim);
  }
  return {c.attrs(), sizes[0], sizes[1], sizes[2]};
}

// The shapes of the parts, in packed order: for each gate of each pass, its two matrices, and then
// likewise its two biases.
std::vector<Shape> PartShapes(const cudnn::Network& network, int count) {
  const int in_pass = 2 * network.gates;
  MergeDims(count, MultiplyDims(network.layers, int64_t{2} * in_pass * network.directions),
            "The number of weights and biases, and the number that the layers have");
  std::vector<Shape> shapes(count, Shape{network.units});
  for (int i = 0; i < count / 2; ++i) {
    const int64_t inputs = i / in_pass < network.directions
                               ? network.inputs
                               : MultiplyDims(network.directions, network.units);
    shapes[i] = {network.units, i % in_pass < network.gates ? inputs : network.units};
  }
  return shapes;
}

void SizeShape(ShapeContext& c) {
  NetworkOf(c);
  c.SetOutput(0, {1});
}

void SizeKernel(KernelContext& c) {
  const cudnn::Network network(c.attrs(), c.input(0).ToInt("num_layers"),
                               c.input(1).ToInt("num_units"), c.input(2).ToInt("input_size"));
  c.SetOutput(0, Tensor::IntVector(c.output_type(0), Dims{network.NumParams()}));
}

void PackShape(ShapeContext& c) {
  const cudnn::Network network = NetworkOf(c);
  for (int i = kNumSizes; const Shape& part : PartShapes(network, c.num_inputs() - kNumSizes)) {
    MergeDims(c.input(i++).num_elements(), part.num_elements(),
              "The size of a weight or bias, and the size that its layer needs");
  }
  c.SetOutput(0, {network.NumParams()});
}

void PackKernel(KernelContext& c) {
  std::byte* to = c.Allocate(0).mutable_data();
  for (const Tensor& part : c.inputs().subspan(kNumSizes)) {
    to = std::copy_n(part.data(), part.size_in_bytes(), to);
  }
}

void UnpackShape(ShapeContext& c) {
  const cudnn::Network network = NetworkOf(c);
  MergeDims(c.InputWithRank(kNumSizes, 1).dim(0), network.NumParams(),
            "The size of params and the number of weights that the layers have");
  for (int i = 0; const Shape& part : PartShapes(network, c.num_outputs())) c.SetOutput(i++, part);
}

void UnpackKernel(KernelContext& c) {
  size_t first = 0;
  for (int i = 0; i < c.num_outputs(); ++i) {
    Tensor part = c.input(kNumSizes).View(first, c.output_shape(i));
    first += part.size();
    c.SetOutput(i, std::move(part));
  }
}

}  // namespace

void RegisterCudnnParamsOps(OpRegistry& registry) {
  registry.Add("CudnnRNNParamsSize")
      .SetShape(SizeShape)
      .SetKernel(SizeKernel)
      .SetNotDifferentiable();
  for (const char* name : {"CudnnRNNCanonicalToParams", "CudnnRNNCanonicalToParamsV2"}) {
    registry.Add(name).SetShape(PackShape).SetKernel(PackKernel);
  }
  for (const char* name : {"CudnnRNNParamsToCanonical", "CudnnRNNParamsToCanonicalV2"}) {
    registry.Add(name).SetShape(UnpackShape).SetKernel(UnpackKernel);
  }
}

}  // namespace tensorloom
