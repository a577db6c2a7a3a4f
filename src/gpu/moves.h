// Moves of data on the GPU that would take many strided copies. Their results are allocated there.
#pragma once

#include "tensor/tensor.h"

namespace tensorloom::gpu {

// What lies beyond a tensor's edge: a value, its mirror image without or with the edge itself, or
// its other end.
enum class Border : uint8_t { kFill, kReflect, kSymmetric, kWrap };

// `paddings` has two entries for each axis, of which the first says where the input starts in the
// output. `filling` is one element, or absent for zeros.
void Extend(Border border, const Tensor& input, const Dims& paddings, Tensor& output,
            const Tensor& filling = {});
// The gradient of mirroring, in float32.
void FoldBorders(Border border, const Tensor& padded, const Dims& paddings, Tensor& folded);

// Each tensor is a matrix of `rows`, which is not 0, and the parts lie side by side in the whole.
void Join(std::span<const Tensor> parts, int64_t rows, Tensor& whole);
void Cut(const Tensor& whole, int64_t rows, std::span<Tensor> parts);

// MatrixBandPart.
void KeepBand(const Tensor& input, int64_t lower, int64_t upper, Tensor& output);

}  // namespace tensorloom::gpu
