#include "gpu/product_tiling.h"

#include <algorithm>
#include <bit>

#include "gpu/commands.h"

namespace tensorloom::gpu {
namespace {

// So many invocations, or tiles, hide the latency of memory.
constexpr int64_t kEnoughLanes = 32768;
constexpr int64_t kEnoughTiles = 256;

struct Tile {
  int row_lanes;
  int column_lanes;
  int rows_per_lane;
  int columns_per_lane;
  // Of a term, in tenths. A smaller tile loads more for each.
  int cost;
};

// The first fills the workgroup memory, and leaves none to pad a right factor along the depth.
constexpr Tile kTiles[] = {
    {16, 16, 8, 8, 10}, {16, 8, 8, 8, 11}, {8, 16, 8, 4, 13}, {16, 8, 4, 4, 17}, {32, 4, 4, 4, 20}};

int RowsPerLane(const ProductSizes& sizes) { return sizes.rows < 3 ? 1 : 4; }

// Those that it takes if each has the whole depth of a small block.
int64_t CountLanes(const ProductSizes& sizes) {
  return sizes.stack * DivideRoundingUp(sizes.rows, RowsPerLane(sizes)) *
         DivideRoundingUp(sizes.columns, 4);
}

int PowerOfTwoFor(int64_t wanted, int64_t most) {
  return static_cast<int>(std::bit_ceil(static_cast<uint32_t>(std::min(wanted, most))));
}

ProductTiling ChooseTile(const ProductSizes& sizes) {
  ProductTiling best{};
  int64_t lowest = INT64_MAX;
  // Few invocations fit a core with 64 sums each: too few to hide memory, if that is all the work.
  const int skipped = sizes.depth <= 2 * kStripDepth ? 2 : (sizes.is_right_along_depth ? 1 : 0);
  for (const Tile& tile : std::span(kTiles).subspan(skipped)) {
    const int height = tile.row_lanes * tile.rows_per_lane;
    const int width = tile.column_lanes * tile.columns_per_lane;
    const int64_t tiles =
        sizes.stack * DivideRoundingUp(sizes.rows, height) * DivideRoundingUp(sizes.columns, width);
    const int64_t cost = std::max(tiles, kEnoughTiles) * height * width * tile.cost;
    if (cost >= lowest) continue;
    lowest = cost;
    best = {true, tile.row_lanes, tile.column_lanes, tile.rows_per_lane, tile.columns_per_lane,
            1,    tiles};
  }
  return best;
}

ProductTiling ChooseSlices(const ProductSizes& sizes) {
  const int rows_per_lane = RowsPerLane(sizes);
  const int64_t down = sizes.stack * DivideRoundingUp(sizes.rows, rows_per_lane);
  const int64_t across = DivideRoundingUp(sizes.columns, 4);
  // Neighbouring lanes should read 64 bytes in a row, be they of the depth or of the columns.
  const int64_t fewest = sizes.is_right_along_depth ? 4 : 1;
  const int64_t most = sizes.is_right_along_depth || across == 1 ? kDirectLanes : kDirectLanes / 4;
  const int64_t wanted = std::max(fewest, DivideRoundingUp(kEnoughLanes, down * across));
  const int slices = PowerOfTwoFor(std::min(wanted, DivideRoundingUp(sizes.depth, 8)), most);
  const int blocks = static_cast<int>(kDirectLanes) / slices;
  const int column_lanes =
      PowerOfTwoFor(across, std::min(blocks, std::max(8, blocks / PowerOfTwoFor(down, blocks))));
  const int row_lanes = blocks / column_lanes;
  const int64_t workgroups =
      DivideRoundingUp(down, row_lanes) * DivideRoundingUp(across, column_lanes);
  return {false, row_lanes, column_lanes, rows_per_lane, 4, slices, workgroups};
}

}  // namespace

int64_t CountParts(const ProductSizes& sizes) {
  constexpr int64_t kDeepestWhole = 4096;
  constexpr int64_t kShallowestPart = 512;
  const int64_t lanes = CountLanes(sizes);
  if (sizes.depth <= kDeepestWhole || lanes >= kEnoughLanes) return 1;
  return std::min(sizes.depth / kShallowestPart, 2 * kEnoughLanes / lanes);
}

ProductTiling ChooseTiling(const ProductSizes& sizes) {
  // A shallow product waits for memory, and would only lose by the barriers.
  const bool is_worth_tiles = !sizes.is_channelwise && sizes.depth > kStripDepth &&
                              sizes.rows >= 32 && sizes.columns > 8 &&
                              CountLanes(sizes) >= kEnoughLanes / 2;
  return is_worth_tiles ? ChooseTile(sizes) : ChooseSlices(sizes);
}

}  // namespace tensorloom::gpu
