// Cuts a product into independent tiles of the result, and each tile into blocks that fit the
// caches.
#include "compute/gemm.h"

#include <algorithm>
#include <cstdint>

#include "base/checked_math.h"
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

std::unique_ptr<simd::F32x4[]> AllocatePanels(size_t depth, size_t columns) {
  return std::make_unique_for_overwrite<simd::F32x4[]>(depth * PanelCount(columns) *
                                                       (kPanelColumns / simd::kLanes));
}

class MatrixRows final : public RowSource {
 public:
  explicit MatrixRows(const MatrixView<float>& matrix) : matrix_(matrix) {}

  void PackPanel(size_t row, size_t rows, size_t column, size_t depth,
                 float* panel) const override {
    PackLeftPanel(matrix_.Block(row, column, rows, depth), panel);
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

// Calls visit(tile) for tiles that cover the result. With no depth there is nothing to multiply,
// and the epilogue is applied to zeros instead.
template <typename Visit>
void ForEachTile(size_t rows, size_t depth, size_t columns, const ResultMatrix& result,
                 Visit visit) {
  if (rows == 0 || columns == 0) return;
  if (depth == 0) {
    const float zero = 0.0f;
    for (size_t i = 0; i < rows * columns; ++i) result.StoreRow(&zero, 1, i / columns, i % columns);
    return;
  }
  const size_t tile_rows = EvenPart(rows, kTileRows, kStripRows);
  const size_t tile_columns = BlockColumns(depth, columns);
  for (size_t row = 0; row < rows; row += tile_rows) {
    for (size_t column = 0; column < columns; column += tile_columns) {
      visit(Tile{row, std::min(tile_rows, rows - row), column,
                 std::min(tile_columns, columns - column)});
    }
  }
}

// Computes one tile. right_panels(k, depth) gives its columns' panels for one block of depth.
template <typename RightPanels>
void MultiplyTile(const RowSource& left, size_t total_depth, const Tile& tile,
                  const ResultMatrix& result, RightPanels right_panels) {
  alignas(64) float strip[kStripRows * kMaxBlockDepth];
  const size_t block_depth = BlockDepth(total_depth);
  for (size_t k = 0; k < total_depth; k += block_depth) {
    const size_t depth = std::min(block_depth, total_depth - k);
    const float* panels = right_panels(k, depth);

    // Partial sums wait in the result: the first block adds the bias, the last one activates.
    ResultMatrix partial = result.From(tile.row, tile.column);
    if (k > 0) {
      partial.epilogue.bias = nullptr;
      partial.epilogue.addend = partial.data;
    }
    if (k + depth < total_depth) partial.epilogue.activation = Activation::kNone;

    for (size_t row = 0; row < tile.rows; row += kStripRows) {
      const size_t rows = std::min(kStripRows, tile.rows - row);
      for (size_t i = 0; i < rows; i += kPanelRows) {
        left.PackPanel(tile.row + row + i, std::min(kPanelRows, rows - i), k, depth,
                       strip + i * depth);
      }
      MultiplyStrip(strip, rows, panels, tile.columns, depth, partial, row);
    }
  }
}

}  // namespace

PackedMatrix::PackedMatrix(const MatrixView<float>& matrix)
    : rows_(matrix.rows), columns_(matrix.columns), panels_(AllocatePanels(rows_, columns_)) {
  if (rows_ == 0 || columns_ == 0) return;
  const size_t block_depth = BlockDepth(rows_);
  for (size_t k = 0; k < rows_; k += block_depth) {
    const size_t depth = std::min(block_depth, rows_ - k);
    PackRightPanels(matrix.Block(k, 0, depth, columns_), const_cast<float*>(Panels(k, depth, 0)));
  }
}

const float* PackedMatrix::Panels(size_t row, size_t depth, size_t column) const {
  return reinterpret_cast<const float*>(panels_.get()) +
         row * PanelCount(columns_) * kPanelColumns + column * depth;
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
  const MatrixRows rows(left);
  ForEachTile(left.rows, total_depth, right.columns, result, [&](const Tile& tile) {
    const auto block = AllocatePanels(BlockDepth(total_depth), tile.columns);
    float* panels = reinterpret_cast<float*>(block.get());
    MultiplyTile(rows, total_depth, tile, result, [&](size_t k, size_t depth) {
      PackRightPanels(right.Block(k, tile.column, depth, tile.columns), panels);
      return panels;
    });
  });
}

void Gemm(const MatrixView<float>& left, const PackedMatrix& right, const ResultMatrix& result) {
  Gemm(MatrixRows(left), left.rows, right, result);
}

void Gemm(const RowSource& left, size_t rows, const PackedMatrix& right,
          const ResultMatrix& result) {
  ForEachTile(rows, right.rows(), right.columns(), result, [&](const Tile& tile) {
    const Work work = Work::MultiplyAdds(uint64_t{tile.rows} * right.rows() * tile.columns);
    ParallelFor(CeilDiv(tile.rows, kStripRows), work, [&](size_t begin, size_t end) {
      const size_t first = begin * kStripRows, last = std::min(end * kStripRows, tile.rows);
      MultiplyTile(left, right.rows(), {tile.row + first, last - first, tile.column, tile.columns},
                   result,
                   [&](size_t k, size_t depth) { return right.Panels(k, depth, tile.column); });
    });
  });
}

}  // namespace tensorloom
