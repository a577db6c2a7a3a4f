// Float32 convolution at stride 1 with up to a third of the multiplications, by Winograd's
// algorithm. The output is cut into tiles of a few pixels, and for each point of the transforms
// there is one product: of the tiles' transformed inputs by the transformed filter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "compute/convolution.h"
#include "compute/winograd_transforms.h"

namespace tensorloom {

// All that the layout of a transformed filter depends on.
struct WinogradForm {
  // Products are this many output channels wide.
  static constexpr size_t kBlockColumns = 64;

  size_t points() const { return down->points * across->points; }
  size_t depth() const { return runs * pieces * inputs; }
  size_t padded_outputs() const { return PanelCount(outputs) * kPanelColumns; }
  // Sums are taken in short blocks, because the last transform magnifies their rounding errors.
  size_t BlockDepth() const;

  const WinogradAxis* down;
  const WinogradAxis* across;
  // The rows of the filter, unless `down` takes them all at once. Then it is 1.
  size_t runs;
  // A row of more taps than `across` takes is cut into pieces that are a tile apart, so that one
  // tile's second piece meets the transformed input of the next tile's first.
  size_t pieces;
  size_t row_taps;
  size_t inputs;
  size_t outputs;
};

struct WinogradPlan {
  // Whether the transformed filter is kept for the next call, or mirrored and transformed in each.
  enum class Filter : uint8_t { kKept, kMirrored };

  // By shapes alone. Absent if the direct form is about as fast, or is the only one.
  static std::optional<WinogradPlan> Choose(const Window& window, const ChannelGroups& channels,
                                            Filter filter = Filter::kKept);

  // Transformed inputs lie on a grid with a cell for each tile of an image, and more to the right
  // and below for the further pieces and runs.
  size_t grid_rows() const { return tile_rows + form.runs - 1; }
  size_t grid_columns() const { return tile_columns + form.pieces - 1; }

  static constexpr size_t kMaxBlockTiles = 512;

  WinogradForm form;
  // Of one image.
  size_t tile_rows;
  size_t tile_columns;
  // The tiles that are multiplied together, and the most cells that they need.
  size_t block_tiles;
  size_t block_cells;
};

// Right panels, by block of columns, point and block of depth. Null for a filter that the direct
// form serves better: one of whole numbers or simple fractions, whose sums may be exact there, and
// one with values that are not finite or that dwarf the rest.
Tensor TransformFilter(const WinogradForm& form, const float* filter);

// A tile's outputs share their rounding errors and their NaNs. So this is false if a value is not
// finite, or if a pixel dwarfs another in its row.
bool SuitsWinograd(const Window& window, size_t channels, const float* input);

void ConvolveWinograd(const WinogradPlan& plan, const Window& window, const float* input,
                      const Tensor& transformed_filter, const ResultMatrix& result);

}  // namespace tensorloom
