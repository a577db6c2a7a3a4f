#include "ops/array/diagonal_band.h"

#include "compute/strided_copy.h"

namespace tensorloom {
namespace {

void CopyBand(const DiagonalBand& band, const Attrs& attrs, const Tensor& from, Tensor& to,
              bool packs) {
  if (from.empty() || to.empty()) return;
  const Tensor& matrices = packs ? from : to;
  const int64_t rows = matrices.dim(-2);
  const int64_t columns = matrices.dim(-1);
  const int64_t longest = (packs ? to : from).dim(-1);
  const int64_t batches = static_cast<int64_t>(matrices.size()) / (rows * columns);
  const Dims matrix_strides{rows * columns, columns + 1};
  const Dims packed_strides{band.count() * longest, 1};
  const std::string_view align = attrs.GetStringOr("align", "LEFT_LEFT");
  const auto width = static_cast<int64_t>(from.element_size());
  for (int64_t k = band.lower; k <= band.upper; ++k) {
    const int64_t row = std::max<int64_t>(-k, 0);
    const int64_t column = std::max<int64_t>(k, 0);
    const int64_t length = std::min(rows - row, columns - column);
    if (length <= 0) continue;
    const bool is_left =
        (k >= 0 && align.starts_with("LEFT")) || (k <= 0 && align.ends_with("LEFT"));
    const int64_t in_packed =
        ((band.upper - k) * longest + (is_left ? 0 : longest - length)) * width;
    const int64_t in_matrix = (row * columns + column) * width;
    StridedCopy(from.element_size(), {batches, length},
                from.data() + (packs ? in_matrix : in_packed),
                packs ? matrix_strides : packed_strides,
                to.mutable_data() + (packs ? in_packed : in_matrix),
                packs ? packed_strides : matrix_strides);
  }
}

}  // namespace

DiagonalBand DiagonalBand::Of(const Tensor& k) {
  TL_REQUIRE(k.rank() <= 1 && (k.size() == 1 || k.size() == 2),
             "k must be one integer or a pair, but has shape ", k.shape());
  const Dims ends = k.ToInts();
  TL_REQUIRE(ends[0] <= ends.back(), "k = ", ends, " must give the lower diagonal first");
  return {.lower = ends[0], .upper = ends.back()};
}

Shape DiagonalBand::PackedShape(const Shape& matrices) const {
  matrices.RequireRankAtLeast(2, "input");
  const int64_t rows = matrices.dim(-2);
  const int64_t columns = matrices.dim(-1);
  int64_t longest = kUnknownDim;
  if (rows != kUnknownDim && columns != kUnknownDim) {
    for (const int64_t k : {lower, upper}) {
      TL_REQUIRE(k == 0 || (-rows < k && k < columns), "Matrices of shape ", matrices,
                 " have no diagonal ", k);
    }
    longest = std::min(rows + std::min<int64_t>(upper, 0), columns - std::max<int64_t>(lower, 0));
  }
  return matrices.Slice(0, -2).Concat(count() == 1 ? Shape{longest} : Shape{count(), longest});
}

Shape DiagonalBand::MatricesShape(const Shape& packed, int64_t rows, int64_t columns) const {
  const int packed_axes = count() == 1 ? 1 : 2;
  packed.RequireRankAtLeast(packed_axes, "diagonal");
  if (count() > 1) MergeDims(packed.dim(-2), count(), "The numbers of diagonals given and in k");
  TL_REQUIRE(rows >= -1 && columns >= -1, "num_rows = ", rows, " and num_cols = ", columns,
             " must be -1 or more");
  if (packed.dim(-1) != kUnknownDim) {
    const int64_t min_rows = AddDims(packed.dim(-1), std::max<int64_t>(-upper, 0));
    const int64_t min_columns = AddDims(packed.dim(-1), std::max<int64_t>(lower, 0));
    if (rows == -1 && columns == -1) rows = columns = std::max(min_rows, min_columns);
    if (rows == -1) rows = min_rows;
    if (columns == -1) columns = min_columns;
    TL_REQUIRE(std::min(rows - min_rows, columns - min_columns) == 0, "Diagonals ", lower, " to ",
               upper, " of shape ", packed, " do not fill those of a ", rows, " by ", columns,
               " matrix");
  }
  return packed.Slice(0, -packed_axes).Concat({rows, columns});
}

void PackDiagonals(const DiagonalBand& band, const Attrs& attrs, const Tensor& matrices,
                   Tensor& packed) {
  CopyBand(band, attrs, matrices, packed, true);
}

void UnpackDiagonals(const DiagonalBand& band, const Attrs& attrs, const Tensor& packed,
                     Tensor& matrices) {
  CopyBand(band, attrs, packed, matrices, false);
}

}  // namespace tensorloom
