#include "compute/strided_copy.h"

#include <algorithm>

#include "compute/copy_run.h"
#include "compute/parallel.h"
#include "compute/simd.h"

namespace tensorloom {
namespace {

using simd::F32x4;

// One loop of the copy. Steps are in bytes.
struct Axis {
  size_t count = 1;
  ptrdiff_t from_step = 0;
  ptrdiff_t to_step = 0;
};

constexpr size_t kInlineAxes = 8;
using Axes = SmallVector<Axis, kInlineAxes>;

// The two innermost loops, over runs of bytes that are contiguous on both sides.
struct Plane {
  Axis rows;
  Axis columns;
  size_t run;
};

using PlaneFunction = void (*)(const Plane&, const std::byte*, std::byte*);

// A distance above 2 GB wraps round in a 32-bit build, as the address it is added to does.
ptrdiff_t Distance(size_t count, ptrdiff_t step) {
  return static_cast<ptrdiff_t>(count * static_cast<size_t>(step));
}

// Innermost first, without axes of one element, and with neighbours that make one loop merged.
Axes MergeAxes(size_t width, const Dims& dims, const Dims& from_strides, const Dims& to_strides) {
  Axes axes;
  for (size_t i = dims.size(); i-- > 0;) {
    if (dims[i] == 1) continue;
    const Axis axis{static_cast<size_t>(dims[i]),
                    Distance(width, static_cast<ptrdiff_t>(from_strides[i])),
                    Distance(width, static_cast<ptrdiff_t>(to_strides[i]))};
    if (!axes.empty() && axis.from_step == Distance(axes.back().count, axes.back().from_step) &&
        axis.to_step == Distance(axes.back().count, axes.back().to_step)) {
      axes.back().count *= axis.count;
    } else {
      axes.push_back(axis);
    }
  }
  return axes;
}

Axis TakeAxis(Axes& axes, size_t index) {
  if (index >= axes.size()) return {};
  const Axis axis = axes[index];
  axes.EraseAt(index);
  return axis;
}

[[gnu::noinline]] void CopyRuns(const Plane& plane, const std::byte* from, std::byte* to) {
  const Axis rows = plane.rows;
  const Axis columns = plane.columns;
  DispatchRun(plane.run, [&](auto copy) {
    for (size_t row = 0; row < rows.count; ++row) {
      const std::byte* source = from + Distance(row, rows.from_step);
      std::byte* target = to + Distance(row, rows.to_step);
      for (size_t left = columns.count; left > 0; --left) {
        copy(source, target);
        source += columns.from_step;
        target += columns.to_step;
      }
    }
  });
}

// Four-byte elements of any type travel as floats: loads, shuffles and stores keep every bit.
TENSORLOOM_INLINE F32x4 LoadWords(const std::byte* from) {
  F32x4 words;
  std::memcpy(&words, from, sizeof words);
  return words;
}

TENSORLOOM_INLINE void StoreWords(std::byte* to, F32x4 words) {
  std::memcpy(to, &words, sizeof words);
}

// The four words that lie kStride words apart, reading nothing beyond the first and the last.
template <int kStride>
TENSORLOOM_INLINE F32x4 LoadStrided(const std::byte* from) {
  if constexpr (kStride == 2) {
    return __builtin_shufflevector(LoadWords(from), LoadWords(from + 12), 0, 2, 5, 7);
  } else if constexpr (kStride == -1) {
    const F32x4 words = LoadWords(from - 12);
    return __builtin_shufflevector(words, words, 3, 2, 1, 0);
  } else {
    static_assert(kStride == 0);
    int32_t word = 0;
    std::memcpy(&word, from, sizeof word);
    return simd::AsFloat(simd::Splat(word));
  }
}

// Into dense rows of at least four words.
template <int kStride>
void CopyStridedWords(const Plane& plane, const std::byte* from, std::byte* to) {
  const Axis rows = plane.rows;
  const size_t last = plane.columns.count - 4;
  for (size_t row = 0; row < rows.count; ++row) {
    const std::byte* source = from + Distance(row, rows.from_step);
    std::byte* target = to + Distance(row, rows.to_step);
    for (size_t i = 0; i < last; i += 4) {
      StoreWords(target + 4 * i, LoadStrided<kStride>(source + Distance(i, 4 * kStride)));
    }
    StoreWords(target + 4 * last, LoadStrided<kStride>(source + Distance(last, 4 * kStride)));
  }
}

// For at least 4 x 4 words, contiguous along the rows in `from` and along the columns in `to`.
void TransposeWords(const Plane& plane, const std::byte* from, std::byte* to) {
  const Axis rows = plane.rows;
  const Axis columns = plane.columns;
  for (size_t next_row = 0; next_row < rows.count; next_row += 4) {
    const size_t row = std::min(next_row, rows.count - 4);
    for (size_t next_column = 0; next_column < columns.count; next_column += 4) {
      const size_t column = std::min(next_column, columns.count - 4);
      const std::byte* source = from + 4 * row + Distance(column, columns.from_step);
      std::byte* target = to + 4 * column + Distance(row, rows.to_step);
      F32x4 block[4];
      for (size_t i = 0; i < 4; ++i) block[i] = LoadWords(source + Distance(i, columns.from_step));
      simd::Transpose(block[0], block[1], block[2], block[3]);
      for (size_t i = 0; i < 4; ++i) StoreWords(target + Distance(i, rows.to_step), block[i]);
    }
  }
}

// Goes tile by tile, so that each cache line is used whole on both sides before it is evicted.
void TransposeInTiles(const Plane& plane, const std::byte* from, std::byte* to) {
  constexpr size_t kTile = 32;
  Plane tile = plane;
  for (size_t row = 0; row < plane.rows.count; row += tile.rows.count) {
    tile.rows.count = std::min(kTile, plane.rows.count - row);
    for (size_t column = 0; column < plane.columns.count; column += tile.columns.count) {
      tile.columns.count = std::min(kTile * kTile / tile.rows.count, plane.columns.count - column);
      const bool has_blocks = plane.run == 4 && tile.rows.count >= 4 && tile.columns.count >= 4;
      // The inner loop is the longer one.
      const bool swaps = !has_blocks && tile.columns.count < tile.rows.count;
      (has_blocks ? TransposeWords : CopyRuns)(
          swaps ? Plane{tile.columns, tile.rows, tile.run} : tile,
          from + row * plane.run + Distance(column, plane.columns.from_step),
          to + column * plane.run + Distance(row, plane.rows.to_step));
    }
  }
}

// Takes the plane's two loops out of `axes`, and picks the function that runs them.
PlaneFunction ChoosePlane(Axes& axes, Plane& plane) {
  constexpr size_t kCacheLine = 64;
  const auto run = static_cast<ptrdiff_t>(plane.run);
  const Axis columns = plane.columns = TakeAxis(axes, 0);
  if (columns.to_step == run && columns.from_step != 0 && plane.run < kCacheLine) {
    for (size_t i = 0; i < axes.size(); ++i) {
      if (axes[i].from_step != run) continue;
      plane.rows = TakeAxis(axes, i);
      return TransposeInTiles;
    }
  }
  plane.rows = TakeAxis(axes, 0);
  if (run == 4 && columns.to_step == 4 && columns.count >= 4) {
    if (columns.from_step == 8) return CopyStridedWords<2>;
    if (columns.from_step == -4) return CopyStridedWords<-1>;
    if (columns.from_step == 0) return CopyStridedWords<0>;
  }
  return CopyRuns;
}

// Uses up `axes`.
[[gnu::noinline]] void CopyAlong(Axes& axes, size_t width, const std::byte* from, std::byte* to) {
  Plane plane{.rows = {}, .columns = {}, .run = width};
  if (!axes.empty() && axes[0].from_step == static_cast<ptrdiff_t>(width) &&
      axes[0].to_step == axes[0].from_step) {
    plane.run *= TakeAxis(axes, 0).count;
  }
  const PlaneFunction copy_plane = ChoosePlane(axes, plane);

  SmallVector<size_t, kInlineAxes> position(axes.size());
  while (true) {
    copy_plane(plane, from, to);
    size_t i = 0;
    for (; i < axes.size() && position[i] + 1 == axes[i].count; ++i) {
      from -= Distance(position[i], axes[i].from_step);
      to -= Distance(position[i], axes[i].to_step);
      position[i] = 0;
    }
    if (i == axes.size()) return;
    ++position[i];
    from += axes[i].from_step;
    to += axes[i].to_step;
  }
}

}  // namespace

void StridedCopy(size_t width, const Dims& dims, const std::byte* from, const Dims& from_strides,
                 std::byte* to, const Dims& to_strides) {
  if (std::find(dims.begin(), dims.end(), 0) != dims.end()) return;
  Axes axes = MergeAxes(width, dims, from_strides, to_strides);
  uint64_t bytes = width;
  for (const Axis& axis : axes) bytes *= axis.count;
  const Work work = Work::Bytes(2 * bytes);
  // With more axes, a worker would allocate.
  if (!work.IsWorthSharing() || axes.size() < 2 || axes.size() > kInlineAxes) {
    return CopyAlong(axes, width, from, to);
  }
  const Axis outer = axes.back();
  // If the outermost axis is transposed, each part reads whole cache lines.
  const size_t unit = outer.from_step == static_cast<ptrdiff_t>(width) ? 32 : 1;
  ParallelForUnits(outer.count, unit, work, [&](size_t begin, size_t end) {
    Axes part = axes;
    part.back().count = end - begin;
    CopyAlong(part, width, from + Distance(begin, outer.from_step),
              to + Distance(begin, outer.to_step));
  });
}

Dims BroadcastStrides(const Shape& from, int rank) {
  const Dims dense = StridesOf(from);
  Dims strides(static_cast<size_t>(rank), 0);
  for (int i = 1; i <= std::min(rank, from.rank()); ++i) {
    if (from.dim(-i) != 1) strides[rank - i] = dense[from.rank() - i];
  }
  return strides;
}

}  // namespace tensorloom
