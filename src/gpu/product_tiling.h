// How a product's work is shared out, from its sizes alone. The aim is to fill a GPU of about a
// hundred cores; a smaller one takes the same workgroups in turns.
#pragma once

#include <cstdint>

namespace tensorloom::gpu {

struct ProductSizes {
  int64_t stack;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  // Whether the left factor varies with the column too.
  bool is_channelwise;
  bool is_right_along_depth;
};

struct ProductTiling {
  // Whether the factors pass through workgroup memory. If not, each lane loads its own.
  bool is_tiled;
  int row_lanes;
  int column_lanes;
  int rows_per_lane;
  int columns_per_lane;
  // The lanes that share one sum.
  int slices;
  int64_t workgroups;
};

// Among how many workgroups to divide the depth, at the price of a second pass.
int64_t CountParts(const ProductSizes& sizes);

ProductTiling ChooseTiling(const ProductSizes& sizes);

}  // namespace tensorloom::gpu
