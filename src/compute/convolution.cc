// Chooses how to convolve, and shows the microkernel where the image's patches lie.
#include "compute/convolution.h"

#include <algorithm>
#include <utility>

#include "compute/depthwise.h"
#include "compute/gemm_kernel.h"
#include "compute/tap_table.h"

namespace tensorloom {
namespace {

constexpr float kZeros[kMaxBlockDepth] = {};

// A matrix with a row for each output pixel, and a column for each tap and channel of one group.
class PatchRows final : public RowSource {
 public:
  PatchRows(const Window& window, const TapTable& taps, const ChannelGroups& channels,
            const float* input)
      : taps_(taps),
        input_(input),
        channels_(channels.group_inputs),
        adjacent_taps_(channels.groups == 1 && window.axes[2].dilation == 1 ? window.axes[2].taps
                                                                            : 1) {}

  void PackPanel(size_t row, size_t rows, size_t column, size_t depth,
                 float* panel) const override {
    ForEachRun(taps_.Locate(row, rows), column, depth,
               [&](const TapTable::Pointers& runs, size_t length) {
                 InterleaveRuns<kPanelRows>(runs, length, panel);
                 panel += length * kPanelRows;
               });
  }

  size_t RunLength() const override { return adjacent_taps_ * channels_; }

  LeftRows FindRuns(size_t row, size_t rows, size_t column, size_t depth,
                    LeftRun* runs) const override {
    const size_t group = std::min(rows, kPanelRows);
    const TapTable::Origins origins = taps_.Locate(row, group);
    size_t count = 0;
    ForEachRun(origins, column, depth, [&](const TapTable::Pointers& starts, size_t length) {
      runs[count++] = {{starts[0], starts[1], starts[2], starts[3]}, length};
    });
    const size_t alike = std::min(rows, taps_.InteriorPixels(origins));
    return {{runs, count},
            std::max(group, alike - alike % kPanelRows),
            kPanelRows * taps_.WindowStep()};
  }

 private:
  template <typename Visit>
  TENSORLOOM_INLINE void ForEachRun(const TapTable::Origins& origins, size_t column, size_t depth,
                                    Visit visit) const {
    static_assert(TapTable::kPixels == kPanelRows);
    // Away from the padding a row of taps is one run, which keeps layers of few channels in
    // vectors.
    const size_t run_taps = origins.interior ? adjacent_taps_ : 1;
    const size_t run = run_taps * channels_;
    size_t skipped = column % run;
    for (size_t tap = column / run * run_taps; depth > 0; tap += run_taps) {
      const size_t length = std::min(run - skipped, depth);
      TapTable::Pointers runs;
      taps_.Point(origins, tap, input_ + skipped, kZeros, runs);
      visit(runs, length);
      depth -= length;
      skipped = 0;
    }
  }

  const TapTable& taps_;
  const float* input_;
  size_t channels_;
  size_t adjacent_taps_;
};

// With many outputs to a group, a product for each group is faster than widening the input.
bool IsDepthwise(const ChannelGroups& channels) {
  return channels.groups > 1 && channels.group_inputs == 1 &&
         channels.group_outputs < kPanelColumns;
}

bool IsPlainProduct(const Window& window, const ChannelGroups& channels) {
  return channels.groups == 1 && window.IsPointwise();
}

// A copy of the input with zeros around it, for which `window` then needs no padding. Null if it
// needs none already, or a great deal.
[[gnu::cold]] Tensor SpellOutPadding(Window& window, size_t channels, const float* input) {
  const Window given = window;
  double pixels = static_cast<double>(window.batch);
  Window padded = window;
  for (WindowAxis& axis : padded.axes) {
    const int end = axis.Origin(axis.output - 1) + (axis.taps - 1) * axis.dilation + 1;
    axis.input = std::max(axis.input, end) + std::exchange(axis.pad_before, 0);
    pixels *= axis.input;
  }
  constexpr double kMostFloats = 4 << 20;
  const auto given_pixels = static_cast<double>(given.InputPixels());
  if (pixels == given_pixels || pixels > 4 * given_pixels || pixels * channels > kMostFloats) {
    return {};
  }
  Tensor copy = Tensor::Zeros(DType::kFloat32, {static_cast<int64_t>(pixels * channels)});
  const auto& [depth, height, width] = given.axes;
  const size_t row_size = width.input * channels;
  for (size_t row = 0; row < given.InputPixels() / width.input; ++row) {
    const size_t plane = row / height.input;
    const size_t z = plane / depth.input * padded.axes[0].input + plane % depth.input;
    const size_t y = (z + depth.pad_before) * padded.axes[1].input + row % height.input;
    const size_t pixel = (y + height.pad_before) * padded.axes[2].input + width.pad_before;
    std::copy_n(input + row * row_size, row_size, copy.mutable_data<float>() + pixel * channels);
  }
  window = padded;
  return copy;
}

void ConvolvePacked(Window window, const ChannelGroups& channels, const float* input,
                    const PackedGroups& filter, const ResultMatrix& result) {
  const size_t pixels = window.OutputPixels();
  if (IsPlainProduct(window, channels)) {
    return Gemm(MatrixView<float>::Dense(input, pixels, channels.inputs()), filter[0], result);
  }
  // Beside the padding each tap is a run by itself, which is slow with few channels.
  constexpr size_t kFewChannels = 8;
  const Tensor padded = channels.inputs() <= kFewChannels
                            ? SpellOutPadding(window, channels.inputs(), input)
                            : Tensor();
  if (padded) input = padded.data<float>();
  const TapTable taps(window, channels.inputs());
  for (size_t group = 0; group < channels.groups; ++group) {
    Gemm(PatchRows(window, taps, channels, input + group * channels.group_inputs), pixels,
         filter[group], result.From(0, group * channels.group_outputs));
  }
}

}  // namespace

void LengthenRows(Window& window, ChannelGroups& channels) {
  auto& [depth, height, width] = window.axes;
  const bool takes_row = width.output == 1 && width.taps == width.input && width.pad_before == 0;
  if (!takes_row || (width.taps > 1 && channels.groups > 1)) return;
  if (!width.Covers(0)) return;
  channels.group_inputs *= width.taps;
  window.axes = {WindowAxis(), depth, height};
}

bool ConvolutionPacksFilter(const Window& window, const ChannelGroups& channels) {
  if (IsPlainProduct(window, channels)) {
    return GemmPacksRight(window.OutputPixels(), channels.inputs(), channels.outputs());
  }
  return !IsDepthwise(channels);
}

void Convolve(const Window& window, const ChannelGroups& channels, const float* input,
              const float* filter, const PackedGroups* packed, const Epilogue& epilogue,
              float* output) {
  const ResultMatrix result = {output, channels.outputs(), epilogue};
  const MatrixView<float> weights = channels.FilterMatrix(filter, window.Taps());
  if (IsDepthwise(channels)) {
    ConvolveDepthwise(window, channels.groups, channels.group_outputs, input, filter, result);
  } else if (packed) {
    ConvolvePacked(window, channels, input, *packed, result);
  } else if (IsPlainProduct(window, channels)) {
    Gemm(MatrixView<float>::Dense(input, window.OutputPixels(), channels.inputs()), weights,
         result);
  } else {
    ConvolvePacked(window, channels, input, PackColumnGroups(weights, channels.groups), result);
  }
}

}  // namespace tensorloom
