// A band of neighbouring diagonals of a matrix, and how they are packed into rows of one length.
#pragma once

#include "framework/attrs.h"
#include "tensor/tensor.h"

namespace tensorloom {

// Diagonal 0 is the main one, and positive ones lie above it.
struct DiagonalBand {
  // From the input `k`: one diagonal, or the lowest and the highest.
  static DiagonalBand Of(const Tensor& k);

  int64_t count() const { return upper - lower + 1; }

  // The shape of the packed diagonals of such matrices. Throws if the band does not lie in them.
  Shape PackedShape(const Shape& matrices) const;
  // The shape of the matrices around such diagonals. A size of -1 asks for the smallest that fits,
  // or for a square if both are -1.
  Shape MatricesShape(const Shape& packed, int64_t rows, int64_t columns) const;

  int64_t lower = 0;
  int64_t upper = 0;
};

// These copy just the band's elements. The attribute `align` says to which end of its row a short
// diagonal is pushed.
void PackDiagonals(const DiagonalBand& band, const Attrs& attrs, const Tensor& matrices,
                   Tensor& packed);
void UnpackDiagonals(const DiagonalBand& band, const Attrs& attrs, const Tensor& packed,
                     Tensor& matrices);

}  // namespace tensorloom
