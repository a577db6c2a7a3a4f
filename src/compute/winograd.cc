// Takes a block of tiles from the input to the output while all that lies between is in cache.
#include "compute/winograd.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/checked_math.h"
#include "compute/gemm_kernel.h"
#include "compute/parallel.h"

namespace tensorloom {
namespace {

// The tiles of a row that pass through both axes' transforms together, in the first-level cache.
constexpr size_t kSpanTiles = 8;
// Keeps the points' planes out of each other's sets in the cache.
constexpr size_t kPlaneGap = 16;

// Whole register tiles of `sums` can be read.
[[gnu::noinline]] void StoreRows(const MatrixView<float>& sums, const ResultMatrix& result,
                                 size_t first_row) {
  for (size_t row = 0; row < sums.rows; row += kPanelRows) {
    for (size_t column = 0; column < sums.columns; column += kPanelColumns) {
      simd::F32x4 tile[kPanelRows][2];
      TENSORLOOM_UNROLL
      for (size_t i = 0; i < kPanelRows; ++i) {
        const float* from = sums.data + (row + i) * sums.stride + column;
        tile[i][0] = simd::Load(from);
        tile[i][1] = simd::Load(from + simd::kLanes);
      }
      result.StoreTile(tile, first_row + row, column, sums.rows - row, sums.columns - column);
    }
  }
}

// One thread's view of a convolution.
class Convolver {
 public:
  Convolver(const WinogradPlan& plan, const Window& window, const float* input)
      : plan_(plan),
        down_(*plan.form.down),
        across_(*plan.form.across),
        height_(window.axes[1]),
        width_(window.axes[2]),
        input_(input),
        channels_(plan.form.inputs),
        cell_plane_(plan.block_cells * channels_ + kPlaneGap),
        sum_plane_(plan.block_tiles * MostColumns() + kPlaneGap),
        line_(SpanPixels(kSpanTiles) * std::max(channels_, MostColumns())),
        scratch_(DType::kFloat32,
                 {static_cast<int64_t>(plan.form.points() * (cell_plane_ + sum_plane_) +
                                       (1 + kSpanLines) * line_)}),
        cells_(scratch_.mutable_data<float>()),
        sums_(cells_ + plan.form.points() * cell_plane_),
        zeros_(sums_ + plan.form.points() * sum_plane_),
        span_(zeros_ + line_) {
    std::fill_n(zeros_, line_, 0.0f);
  }

  // Computes one block of columns for the tiles [first, end).
  void Run(size_t first, size_t end, const float* filter, size_t columns,
           const ResultMatrix& result) {
    if (first != first_tile_) {
      first_tile_ = first;
      TransformInput(CellOf(first), CellOf(end - 1) + plan_.form.pieces +
                                        (plan_.form.runs - 1) * plan_.grid_columns());
    }
    const size_t width = PanelCount(columns) * kPanelColumns;
    Multiply(end - first, filter, width);
    TransformSums(end, width, columns, result);
  }

 private:
  // Enough for a span's inputs after one transform, and for its sums after one and after both.
  static constexpr size_t kSpanLines = 6;

  // Tiles whose cells follow each other, or any kPanelRows tiles.
  struct Stretch {
    size_t tiles;
    size_t offsets[kPanelRows];
  };

  size_t MostColumns() const {
    return std::min(plan_.form.padded_outputs(), WinogradForm::kBlockColumns);
  }
  size_t SpanPixels(size_t cells) const { return (cells - 1) * across_.outputs + across_.points; }

  [[gnu::noinline]] size_t CellOf(size_t tile) const {
    const size_t row = tile / plan_.tile_columns;
    const size_t grid_row = row + row / plan_.tile_rows * (plan_.form.runs - 1);
    return grid_row * plan_.grid_columns() + tile % plan_.tile_columns;
  }

  void TransformInput(size_t first, size_t end) {
    for (size_t cell = first, count = 0; cell < end; cell += count) {
      const size_t row = cell / plan_.grid_columns(), column = cell % plan_.grid_columns();
      count = std::min({kSpanTiles, end - cell, plan_.grid_columns() - column});
      const int top = height_.Origin(static_cast<int>(row % plan_.grid_rows() * down_.outputs));
      const int left = width_.Origin(static_cast<int>(column * across_.outputs));
      const int pixels = static_cast<int>(SpanPixels(count));
      const int begin = std::clamp(-left, 0, pixels);
      const int stop = std::clamp(width_.input - left, begin, pixels);
      const size_t image_row = row / plan_.grid_rows() * height_.input;

      Lines lines = {.to = span_ + begin * channels_,
                     .to_stride = line_,
                     .length = (stop - begin) * channels_};
#pragma clang loop unroll(disable)
      for (size_t i = 0; i < down_.points; ++i) {
        const int y = top + static_cast<int>(i);
        lines.from[i] = height_.Contains(y) && begin < stop
                            ? input_ + ((image_row + y) * width_.input + left + begin) * channels_
                            : zeros_;
        float* line = span_ + i * line_;
        if (begin > 0) std::fill_n(line, begin * channels_, 0.0f);
        if (stop < pixels) std::fill_n(line + stop * channels_, (pixels - stop) * channels_, 0.0f);
      }
      down_.input(lines);

      lines = {.to_stride = cell_plane_,
               .length = channels_,
               .groups = count,
               .from_step = across_.outputs * channels_,
               .to_step = channels_};
      for (size_t i = 0; i < down_.points; ++i) {
        lines.ReadFrom(span_ + i * line_, channels_, across_.points);
        lines.to = cells_ + i * across_.points * cell_plane_ + (cell - first) * channels_;
        across_.input(lines);
      }
    }
  }

  size_t FindStretches(size_t tiles, Stretch* stretches) const {
    const size_t first_cell = CellOf(first_tile_);
    size_t count = 0, expected = SIZE_MAX;
    for (size_t tile = 0; tile < tiles; tile += kPanelRows) {
      Stretch& next = stretches[count];
      next.tiles = kPanelRows;
#pragma clang loop unroll(disable)
      for (size_t i = 0; i < kPanelRows; ++i) {
        const size_t cell = CellOf(first_tile_ + std::min(tile + i, tiles - 1));
        next.offsets[i] = (cell - first_cell) * channels_;
      }
      const size_t start = next.offsets[0];
      const bool is_even = tile + kPanelRows <= tiles &&
                           next.offsets[kPanelRows - 1] == start + (kPanelRows - 1) * channels_;
      if (is_even && start == expected) {
        stretches[count - 1].tiles += kPanelRows;
      } else {
        ++count;
      }
      expected = is_even ? start + kPanelRows * channels_ : SIZE_MAX;
    }
    return count;
  }

  void Multiply(size_t tiles, const float* panels, size_t width) {
    Stretch stretches[WinogradPlan::kMaxBlockTiles / kPanelRows];
    const std::span found(stretches, FindStretches(tiles, stretches));
    const size_t total_depth = plan_.form.depth(), block_depth = plan_.form.BlockDepth();
    const size_t run_depth = plan_.form.pieces * channels_;
    const size_t run_step = plan_.grid_columns() * channels_;
    LeftRun runs[kMaxBlockDepth / simd::kLanes];
    for (size_t point = 0; point < plan_.form.points(); ++point) {
      ResultMatrix sums = {sums_ + point * sum_plane_, width};
      for (size_t k = 0; k < total_depth; k += block_depth) {
        const size_t end = std::min(k + block_depth, total_depth);
        size_t row = 0;
        for (const auto& [rows, offsets] : found) {
          LeftRun* run = runs;
          for (size_t at = k; at < end; at += run++->depth) {
            const size_t skipped = at % run_depth;
            const float* base = cells_ + point * cell_plane_ + at / run_depth * run_step + skipped;
            *run = {{base + offsets[0], base + offsets[1], base + offsets[2], base + offsets[3]},
                    std::min(end - at, run_depth - skipped)};
          }
          MultiplyRuns({{runs, run}, rows, kPanelRows * channels_}, panels, width, sums, row);
          row += rows;
        }
        panels += (end - k) * width;
        sums.epilogue.addend = sums.data;
      }
    }
  }

  void TransformSums(size_t end, size_t width, size_t columns, const ResultMatrix& result) {
    for (size_t tile = first_tile_, count = 0; tile < end; tile += count) {
      const size_t row = tile / plan_.tile_columns, column = tile % plan_.tile_columns;
      count = std::min({kSpanTiles, end - tile, plan_.tile_columns - column});
      const size_t length = count * width;
      float* const outputs = span_;
      float* const halfway = span_ + line_;
      Lines lines = {.to = halfway,
                     .to_stride = across_.points * length,
                     .length = length,
                     .groups = across_.points,
                     .from_step = sum_plane_,
                     .to_step = length};
      lines.ReadFrom(sums_ + (tile - first_tile_) * width, across_.points * sum_plane_,
                     down_.points);
      down_.output(lines);

      const size_t top = row % plan_.tile_rows * down_.outputs, left = column * across_.outputs;
      const size_t rows = std::min(down_.outputs, height_.output - top);
      const size_t pixels = std::min(count * across_.outputs, width_.output - left);
      lines = {.to = outputs,
               .to_stride = width,
               .length = width,
               .groups = count,
               .from_step = width,
               .to_step = across_.outputs * width};
      for (size_t i = 0; i < rows; ++i) {
        lines.ReadFrom(halfway + i * across_.points * length, length, across_.points);
        across_.output(lines);
        const size_t y = row / plan_.tile_rows * height_.output + top + i;
        StoreRows({outputs, pixels, columns, width}, result, y * width_.output + left);
      }
    }
  }

  const WinogradPlan& plan_;
  const WinogradAxis& down_;
  const WinogradAxis& across_;
  const WindowAxis& height_;
  const WindowAxis& width_;
  const float* input_;
  size_t channels_;
  // In floats: from one point's cells or sums to the next one's, and the length of a span's line.
  size_t cell_plane_;
  size_t sum_plane_;
  size_t line_;
  Tensor scratch_;
  float* cells_;
  float* sums_;
  float* zeros_;
  float* span_;
  // Of the block whose transformed input is in the cells.
  size_t first_tile_ = SIZE_MAX;
};

}  // namespace

void ConvolveWinograd(const WinogradPlan& plan, const Window& window, const float* input,
                      const Tensor& transformed_filter, const ResultMatrix& result) {
  const WinogradForm& form = plan.form;
  std::vector<std::optional<Convolver>> convolvers(ThreadCount());
  for (auto& convolver : convolvers) convolver.emplace(plan, window, input);
  const float* filter = transformed_filter.data<float>();
  const size_t tiles = window.batch * plan.tile_rows * plan.tile_columns;
  const size_t column_blocks = CeilDiv(form.outputs, form.kBlockColumns);
  const size_t column_size = form.points() * form.depth();
  ParallelFor(CeilDiv(tiles, plan.block_tiles) * column_blocks,
              Work::MultiplyAdds(uint64_t{tiles} * column_size * form.outputs),
              [&](size_t index, size_t end, size_t thread) {
                for (; index < end; ++index) {
                  const size_t tile = index / column_blocks * plan.block_tiles;
                  const size_t column = index % column_blocks * form.kBlockColumns;
                  convolvers[thread]->Run(
                      tile, std::min(tiles, tile + plan.block_tiles), filter + column * column_size,
                      std::min(form.kBlockColumns, form.outputs - column), result.From(0, column));
                }
              });
}

}  // namespace tensorloom
