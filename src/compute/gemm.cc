// Cuts a product into independent tiles of the result, and each tile into blocks that fit the
// caches.
#include "compute/gemm.h"

#include <algorithm>
#include <cstdint>

#include "base/checked_math.h"
#include "compute/gemm_dots.h"
#include "compute/gemm_kernel.h"
#include "compute/gemv.h"
#include "compute/parallel.h"

namespace tensorloom {
namespace {

// A block of the right-hand side stays in the second-level cache while every strip passes over it.
constexpr size_t kBlockElements = 64 * 1024;
// Rows of the result in one tile: enough to pay for fetching each block.
constexpr size_t kTileRows = 512;

// The size of the fewest equal parts, each a multiple of `unit` and at most `limit`, that cover
// `size`.
size_t EvenPart(size_t size, size_t limit, size_t unit) {
  const size_t units = CeilDiv(size, unit);
  return CeilDiv(units, CeilDiv(units, limit / unit)) * unit;
}

size_t BlockDepth(size_t depth) { return EvenPart(depth, kMaxBlockDepth, simd::kLanes); }

size_t BlockColumns(size_t depth, size_t columns) {
  return EvenPart(columns, kBlockElements / BlockDepth(depth), kPanelColumns);
}

class MatrixRows final : public RowSource {
 public:
  explicit MatrixRows(const MatrixView<float>& matrix) : matrix_(matrix) {}

  void PackPanel(size_t row, size_t rows, size_t column, size_t depth,
                 float* panel) const override {
    PackLeftPanel(matrix_.Block(row, column, rows, depth), panel);
  }

  size_t RunLength() const override { return matrix_.transposed ? 0 : matrix_.columns; }

  LeftRows FindRuns(size_t row, size_t rows, size_t column, size_t depth,
                    LeftRun* runs) const override {
    const size_t stride = matrix_.stride;
    const float* first = matrix_.data + row * stride + column;
    const auto at = [&](size_t i) { return i < rows ? first + i * stride : first; };
    runs[0] = {{first, at(1), at(2), at(3)}, depth};
    return {{runs, 1}, rows < kPanelRows ? rows : rows - rows % kPanelRows, kPanelRows * stride};
  }

 private:
  MatrixView<float> matrix_;
};

// A rectangle of the result. Tiles share nothing that they write, so they can run in any order.
struct Tile {
  size_t row;
  size_t rows;
  size_t column;
  size_t columns;
};

// A product's right-hand side: packed already, or else a matrix to pack block by block.
struct RightSide {
  size_t depth;
  size_t columns;
  const PackedMatrix* packed;
  const MatrixView<float>* matrix;
};

struct Product {
  const RowSource& left;
  RightSide right;
  const ResultMatrix& result;
  // So few columns would not fill the vectors. They are dot products if the runs are long, and
  // otherwise quicker with a packed left-hand side.
  bool is_narrow = right.columns <= simd::kLanes;
  bool reads_runs = left.RunLength() >= ShortestRun();

  size_t ShortestRun() const {
    constexpr size_t kForDots[simd::kLanes] = {8, 16, 24, 96};
    return is_narrow ? kForDots[right.columns - 1] : std::min<size_t>(right.depth, 3);
  }
};

// Multiplies the tile's rows, from `k` on in depth, by `panels`.
void MultiplyBlock(const Product& product, const Tile& tile, size_t k, size_t depth,
                   const float* panels, const ResultMatrix& partial) {
  const RowSource& left = product.left;
  if (product.reads_runs) {
    LeftRun runs[kMaxBlockDepth];
    float columns[simd::kLanes * kMaxBlockDepth];
    if (product.is_narrow) UnpackColumns(panels, tile.columns, depth, columns);
    for (size_t row = 0; row < tile.rows;) {
      const LeftRows found = left.FindRuns(tile.row + row, tile.rows - row, k, depth, runs);
      if (product.is_narrow) {
        DotRuns(found, columns, tile.columns, partial, row);
      } else {
        MultiplyRuns(found, panels, tile.columns, partial, row);
      }
      row += found.rows;
    }
    return;
  }
  alignas(64) float strip[kStripRows * kMaxBlockDepth];
  for (size_t row = 0; row < tile.rows; row += kStripRows) {
    const size_t rows = std::min(kStripRows, tile.rows - row);
    for (size_t i = 0; i < rows; i += kPanelRows) {
      left.PackPanel(tile.row + row + i, std::min(kPanelRows, rows - i), k, depth,
                     strip + i * depth);
    }
    MultiplyStrip(strip, rows, panels, tile.columns, depth, partial, row);
  }
}

void MultiplyTile(const Product& product, const Tile& tile) {
  const RightSide& right = product.right;
  alignas(64) float block[kBlockElements];
  const size_t block_depth = BlockDepth(right.depth);
  for (size_t k = 0; k < right.depth; k += block_depth) {
    const size_t depth = std::min(block_depth, right.depth - k);
    if (!right.packed)
      PackRightPanels(right.matrix->Block(k, tile.column, depth, tile.columns), block);

    // Partial sums wait in the result: the first block adds the bias, the last one activates.
    ResultMatrix partial = product.result.From(tile.row, tile.column);
    if (k > 0) {
      partial.epilogue.bias = nullptr;
      partial.epilogue.addend = partial.data;
    }
    if (k + depth < right.depth) partial.epilogue.activation = Activation::kNone;
    MultiplyBlock(product, tile, k, depth,
                  right.packed ? right.packed->Panels(k, depth, tile.column) : block, partial);
  }
}

// Multiplies one thread's part of the result, in tiles that fit the caches.
[[gnu::noinline]] void MultiplyPart(const Product& product, const Tile& part) {
  const size_t tile_rows = EvenPart(part.rows, kTileRows, kStripRows);
  const size_t tile_columns = BlockColumns(product.right.depth, part.columns);
  for (size_t row = 0; row < part.rows; row += tile_rows) {
    for (size_t column = 0; column < part.columns; column += tile_columns) {
      MultiplyTile(product, {part.row + row, std::min(tile_rows, part.rows - row),
                             part.column + column, std::min(tile_columns, part.columns - column)});
    }
  }
}

// With no depth there is nothing to multiply, and the epilogue is applied to zeros instead.
void Multiply(const RowSource& left, size_t rows, const RightSide& right,
              const ResultMatrix& result) {
  const size_t columns = right.columns;
  if (rows == 0 || columns == 0) return;
  if (right.depth == 0) {
    const float zero = 0.0f;
    for (size_t i = 0; i < rows * columns; ++i) result.StoreRow(&zero, 1, i / columns, i % columns);
    return;
  }
  const Product product = {left, right, result};
  // Every part reads all of one operand, best the smaller, and must be large enough to pay for
  // packing it.
  constexpr size_t kPaysForPacking = 32, kEnoughParts = 8;
  const size_t row_unit = right.packed ? kStripRows : kPaysForPacking;
  const size_t column_unit = product.reads_runs ? 2 * kPanelColumns : kPaysForPacking;
  const size_t row_parts = std::min(CeilDiv(rows, row_unit), kEnoughParts);
  const size_t column_parts = std::min(CeilDiv(columns, column_unit), kEnoughParts);
  const Work work = Work::MultiplyAdds(uint64_t{rows} * right.depth * columns);
  if (row_parts != column_parts ? row_parts > column_parts : rows >= columns) {
    ParallelForUnits(rows, row_unit, work, [&](size_t begin, size_t end) {
      MultiplyPart(product, {begin, end - begin, 0, columns});
    });
  } else {
    ParallelForUnits(columns, column_unit, work, [&](size_t begin, size_t end) {
      MultiplyPart(product, {0, rows, begin, end - begin});
    });
  }
}

}  // namespace

PackedMatrix::PackedMatrix(const MatrixView<float>& matrix)
    : rows_(matrix.rows),
      columns_(matrix.columns),
      panels_(DType::kFloat32,
              {static_cast<int64_t>(SizeInBytes(rows_, columns_) / sizeof(float))}) {
  if (rows_ == 0 || columns_ == 0) return;
  const size_t block_depth = BlockDepth(rows_);
  const Work work = Work::Bytes(uint64_t{rows_} * columns_ * 4 * sizeof(float));
  ParallelFor(CeilDiv(rows_, block_depth), work, [&](size_t begin, size_t end) {
    for (size_t k = begin * block_depth; k < end * block_depth; k += block_depth) {
      const size_t depth = std::min(block_depth, rows_ - k);
      PackRightPanels(matrix.Block(k, 0, depth, columns_), const_cast<float*>(Panels(k, depth, 0)));
    }
  });
}

uint64_t PackedMatrix::SizeInBytes(size_t rows, size_t columns) {
  return uint64_t{rows} * PanelCount(columns) * kPanelColumns * sizeof(float);
}

const float* PackedMatrix::Panels(size_t row, size_t depth, size_t column) const {
  return panels_.data<float>() + row * PanelCount(columns_) * kPanelColumns + column * depth;
}

PackedGroups PackColumnGroups(const MatrixView<float>& matrix, size_t groups) {
  const size_t columns = matrix.columns / groups;
  PackedGroups packed;
  packed.reserve(groups);
  for (size_t group = 0; group < groups; ++group) {
    packed.emplace_back(matrix.Block(0, group * columns, matrix.rows, columns));
  }
  return packed;
}

bool GemmPacksRight(size_t rows, size_t depth, size_t columns) {
  constexpr uint64_t kSmallProduct = 256;
  return rows > 1 && columns > 1 && uint64_t{rows} * depth * columns > kSmallProduct;
}

void Gemm(const MatrixView<float>& left, const MatrixView<float>& right,
          const ResultMatrix& result) {
  const size_t total_depth = left.columns;
  const bool packs = GemmPacksRight(left.rows, total_depth, right.columns);
  if (!packs && total_depth > 0) return MultiplyUnpacked(left, right, result);
  Multiply(MatrixRows(left), left.rows, {total_depth, right.columns, nullptr, &right}, result);
}

void Gemm(const MatrixView<float>& left, const PackedMatrix& right, const ResultMatrix& result) {
  Gemm(MatrixRows(left), left.rows, right, result);
}

void Gemm(const RowSource& left, size_t rows, const PackedMatrix& right,
          const ResultMatrix& result) {
  Multiply(left, rows, {right.rows(), right.columns(), &right, nullptr}, result);
}

}  // namespace tensorloom
