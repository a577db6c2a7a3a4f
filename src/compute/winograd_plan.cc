// Chooses Winograd's transforms for a convolution, by an estimate of each choice's time.
#include <algorithm>
#include <span>

#include "base/checked_math.h"
#include "compute/winograd.h"

namespace tensorloom {
namespace {

// In floats. A transformed filter is up to 2.7 times the filter's size.
constexpr double kMaxFilterSize = 8 << 20;
constexpr double kMaxScratchSize = 2 << 20;
// A smaller transformed filter stays in the second-level cache.
constexpr double kNearFilterSize = 128 << 10;

// Times are in multiply-adds of a product. These are for each float that a transform makes or
// takes. A filter that is kept is only read again, but one that is being trained is transformed.
constexpr double kInputCost = 8;
constexpr double kSumCost = 9;
constexpr double kFilterCost = 5;
constexpr double kMirroredFilterCost = 24;
constexpr double kCallCost = 30'000;
// What is left of the direct form's time must make up for the estimate's errors.
constexpr double kWorthwhileShare = 0.85;

bool IsDense(const WindowAxis& axis) { return axis.stride == 1 && axis.dilation == 1; }

// Settles the plan's blocks, and returns its time. That is infinite if it needs too much memory.
[[gnu::cold]] double Complete(WinogradPlan& plan, size_t batch, double filter_cost) {
  const WinogradForm& form = plan.form;
  const auto points = static_cast<double>(form.points());
  const double filter_size = points * form.runs * form.pieces * form.inputs * form.padded_outputs();
  const double halo = (form.runs - 1.0) * plan.grid_columns() + (form.pieces - 1);
  if (filter_size > kMaxFilterSize || halo > kMaxScratchSize) return INFINITY;

  const size_t image_tiles = plan.tile_rows * plan.tile_columns;
  const size_t tiles = batch * image_tiles;
  // Enough to pay for the cells that neighbouring blocks both need, and for starting each product.
  const bool needs_many = filter_size > kNearFilterSize || filter_size < kNearFilterSize / 8;
  const size_t wanted = std::clamp<size_t>(static_cast<size_t>(2 * halo), needs_many ? 48 : 16,
                                           WinogradPlan::kMaxBlockTiles);
  const size_t groups = CeilDiv(tiles, kPanelRows);
  plan.block_tiles = CeilDiv(groups, CeilDiv(groups, wanted / kPanelRows)) * kPanelRows;
  const size_t more_rows = CeilDiv(plan.block_tiles - 1, plan.tile_columns);
  const size_t more_images = std::min(batch - 1, CeilDiv(plan.block_tiles - 1, image_tiles));
  const double cells =
      plan.block_tiles + more_rows * (form.pieces - 1.0) + (more_images + 1) * halo;
  if (points * cells * form.inputs > kMaxScratchSize) return INFINITY;
  plan.block_cells = static_cast<size_t>(cells);

  const double sums = points * groups * kPanelRows * form.padded_outputs();
  const double inputs = points * cells * form.inputs * CeilDiv(tiles, plan.block_tiles);
  return sums * (form.depth() + kSumCost) + inputs * kInputCost + filter_size * filter_cost +
         kCallCost;
}

}  // namespace

size_t WinogradForm::BlockDepth() const {
  const size_t limit = across->points == kMaxWinogradPoints ? 40 : 80;
  return CeilDiv(depth(), CeilDiv(depth(), limit));
}

[[gnu::cold]] std::optional<WinogradPlan> WinogradPlan::Choose(const Window& window,
                                                               const ChannelGroups& channels,
                                                               Filter filter) {
  const auto& [depth, height, width] = window.axes;
  if (channels.groups > 1 || width.taps < 3 || !IsAbsent(depth) || !IsDense(height) ||
      !IsDense(width) || channels.group_inputs < simd::kLanes ||
      channels.group_outputs <= simd::kLanes) {
    return {};
  }
  double least = kWorthwhileShare * window.OutputPixels() * window.Taps() * channels.group_inputs *
                 PanelCount(channels.group_outputs) * kPanelColumns;
  const double filter_cost = filter == Filter::kKept ? kFilterCost : kMirroredFilterCost;
  std::optional<WinogradPlan> best;
  // More than four points down the columns as well would make errors several times the direct
  // form's.
  for (const WinogradAxis& down : std::span(kWinogradAxes, height.taps == 3 ? 2 : 1)) {
    for (const WinogradAxis& across : std::span(kWinogradAxes).subspan(1)) {
      const size_t taps = width.taps;
      const size_t pieces = 1 + CeilDiv(taps - std::min(taps, across.taps), across.outputs);
      if (pieces > 1 && across.outputs > across.taps) continue;
      WinogradPlan plan = {{&down, &across, height.taps / down.taps, pieces, taps,
                            channels.group_inputs, channels.group_outputs},
                           CeilDiv<size_t>(height.output, down.outputs),
                           CeilDiv<size_t>(width.output, across.outputs),
                           0,
                           0};
      if (const double time = Complete(plan, window.batch, filter_cost); time < least) {
        least = time;
        best = plan;
      }
    }
  }
  return best;
}

}  // namespace tensorloom
