#include "gpu/moves.h"

#include "gpu/commands.h"
#include "gpu/elements.h"

namespace tensorloom::gpu {
namespace {

constexpr const char* kBorderNames[] = {"Fill", "Reflect", "Symmetric", "Wrap"};

// The last axis counts bytes, if `bytes` is an element's size. An axis with no border joins the one
// before it, unless that is mirrored.
std::vector<BorderedAxis> LayOutBorders(Border border, const Shape& inner, const Shape& outer,
                                        const Dims& paddings, int64_t bytes) {
  const bool is_mirrored = border == Border::kReflect || border == Border::kSymmetric;
  std::vector<BorderedAxis> axes;
  for (int i = 0; i <= inner.rank(); ++i) {
    const bool is_last = i == inner.rank();
    const int64_t input = is_last ? bytes : inner.dim(i);
    const int64_t output = is_last ? bytes : outer.dim(i);
    const int64_t before = is_last ? 0 : paddings[2 * i];
    const bool has_border = input != output || before != 0;
    if (has_border || axes.empty() || (is_mirrored && axes.back().has_border)) {
      axes.push_back({has_border, input, output, before});
      continue;
    }
    for (Word* size : {&axes.back().input, &axes.back().output, &axes.back().before}) {
      size->bits *= static_cast<uint32_t>(input);
    }
  }
  return axes;
}

// The parts are written if `written` is null, and otherwise it is, being the whole.
void Splice(const Tensor& whole, Tensor* written, std::span<const Tensor> parts, int64_t rows) {
  const auto row_bytes = [&](const Tensor& matrix) {
    return matrix.size_in_bytes() / static_cast<size_t>(rows);
  };
  size_t first = whole.byte_offset();
  while (!parts.empty()) {
    const std::span some = parts.first(std::min<size_t>(parts.size(), kMaxBuffers - 1));
    parts = parts.subspan(some.size());
    size_t alignment = first | row_bytes(whole);
    for (const Tensor& part : some) alignment |= part.byte_offset() | row_bytes(part);
    const size_t unit = UnitFor(alignment, kWidestAccess);

    std::vector<Tensor> views(some.begin(), some.end());
    SmallVector<const Tensor*, 8> sources;
    SmallVector<Tensor*, 8> results;
    SmallVector<SplicedPart, 8> layout;
    written != nullptr ? results.push_back(written) : sources.push_back(&whole);
    size_t columns = 0;
    for (Tensor& part : views) {
      if (part.empty()) continue;
      written != nullptr ? sources.push_back(&part) : results.push_back(&part);
      layout.push_back({part.byte_offset() / unit, row_bytes(part) / unit});
      columns += row_bytes(part) / unit;
    }
    Run(SpliceCommand{.unit = unit,
                      .is_cut = written == nullptr,
                      .sources = sources,
                      .results = results,
                      .parts = layout,
                      .whole_start = first / unit,
                      .whole_columns = row_bytes(whole) / unit},
        rows * static_cast<int64_t>(columns));
    first += columns * unit;
  }
}

}  // namespace

void Extend(Border border, const Tensor& input, const Dims& paddings, Tensor& output,
            const Tensor& filling) {
  const size_t bytes = input.element_size();
  std::vector<BorderedAxis> axes =
      LayOutBorders(border, input.shape(), output.shape(), paddings, static_cast<int64_t>(bytes));
  BorderedAxis& last = axes.back();
  const size_t unit = UnitFor(
      input.byte_offset() | last.input.bits | last.output.bits | last.before.bits, kWidestAccess);
  for (Word* size : {&last.input, &last.output, &last.before}) size->bits /= unit;
  const Filling value{filling, bytes, filling ? FirstElement(filling) : 0};
  Run(ExtendCommand{.unit = unit,
                    .border = kBorderNames[static_cast<int>(border)],
                    .source = input,
                    .result = output,
                    .source_start = input.byte_offset() / unit,
                    .axes = axes,
                    .filling = {&value, filling ? 1U : 0U}},
      static_cast<int64_t>(output.size_in_bytes() / unit));
}

void FoldBorders(Border border, const Tensor& padded, const Dims& paddings, Tensor& folded) {
  Run(FoldBordersCommand{.border = kBorderNames[static_cast<int>(border)],
                         .source = padded,
                         .result = folded,
                         .axes =
                             LayOutBorders(border, folded.shape(), padded.shape(), paddings, 1)},
      static_cast<int64_t>(folded.size()));
}

void Join(std::span<const Tensor> parts, int64_t rows, Tensor& whole) {
  Splice(whole, &whole, parts, rows);
}

void Cut(const Tensor& whole, int64_t rows, std::span<Tensor> parts) {
  Splice(whole, nullptr, parts, rows);
}

void KeepBand(const Tensor& input, int64_t lower, int64_t upper, Tensor& output) {
  const int64_t rows = input.dim(-2);
  const int64_t columns = input.dim(-1);
  Run(BandCommand{.unit = input.element_size(),
                  .source = input,
                  .result = output,
                  .rows = rows,
                  .columns = columns,
                  .lower = lower < 0 ? rows : lower,
                  .upper = upper < 0 ? columns : upper},
      static_cast<int64_t>(output.size()));
}

}  // namespace tensorloom::gpu
