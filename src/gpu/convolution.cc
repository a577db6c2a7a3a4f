#include "gpu/convolution.h"

#include <numeric>

#include "gpu/product.h"

namespace tensorloom::gpu {
namespace {

using enum Contraction::Role;
using enum Contraction::Side;

// A shader may be made for a window of this size, or for so few channels.
constexpr int kMaxFixedSize = 7;

// The strides of a tensor of images, or of the filter.
struct Layout {
  Layout(const Window& window, int WindowAxis::* size, size_t channels, bool is_channels_first) {
    int64_t stride = is_channels_first ? 1 : static_cast<int64_t>(channels);
    for (int i = 2; i >= 0; --i) {
      spatial[i] = stride;
      stride *= window.axes[i].*size;
    }
    channel = is_channels_first ? stride : 1;
    image = is_channels_first ? stride * static_cast<int64_t>(channels) : stride;
  }

  int64_t image;
  int64_t channel;
  int64_t spatial[3];
};

struct Geometry {
  explicit Geometry(const Convolution& of)
      : batch(static_cast<int64_t>(of.window.batch)),
        groups(static_cast<int64_t>(of.channels.groups)),
        inputs(static_cast<int64_t>(of.channels.group_inputs)),
        outputs(static_cast<int64_t>(of.channels.group_outputs)),
        in(of.window, &WindowAxis::input, of.channels.inputs(), of.is_channels_first),
        out(of.window, &WindowAxis::output, of.channels.outputs(), of.is_channels_first),
        filter(of.window, &WindowAxis::taps, of.channels.group_inputs * of.channels.outputs(),
               false),
        // Neighbouring lanes then take neighbouring channels.
        group_role(inputs == 1 && !of.is_channels_first ? kColumns : kStack) {}

  int64_t batch;
  int64_t groups;
  // Of a group.
  int64_t inputs;
  int64_t outputs;
  Layout in;
  Layout out;
  Layout filter;
  Contraction::Role group_role;
};

// Pixels by output channels, over taps and input channels.
Contraction PatchesByFilter(const Convolution& convolution) {
  const auto [batch, groups, inputs, outputs, in, out, filter, group_role] = Geometry(convolution);
  Contraction c;
  c.Add(kRows, {batch, {in.image, 0, out.image}});
  for (int i = 0; i < 3; ++i) {
    const auto [input, output, taps, stride, dilation, pad] = convolution.window.axes[i];
    c.Add(kRows, {output, {stride * in.spatial[i], 0, out.spatial[i]}, i + 1, {stride, 0, 0}});
    c.Add(kDepth, {taps,
                   {dilation * in.spatial[i], filter.spatial[i], 0},
                   i + 1,
                   {dilation, 0, 0},
                   taps <= kMaxFixedSize});
    c.Bound(kLeft, i + 1, -pad, input, in.spatial[i]);
  }
  c.Add(kDepth, {inputs, {in.channel, groups * outputs, 0}, 0, {}, inputs < 4});
  c.Add(group_role, {groups, {inputs * in.channel, outputs, outputs * out.channel}});
  c.Add(kColumns, {outputs, {0, 1, out.channel}});
  return c;
}

// Tap r + t · period of the window at output q - t · hop lies on input q · stride + r · dilation.
// So with q in the rows, r in the columns and t in the depth, no term is spent on the strides.
Contraction UpstreamByFilter(const Convolution& convolution) {
  const auto [batch, groups, inputs, outputs, in, out, filter, group_role] = Geometry(convolution);
  Contraction c;
  c.Add(kRows, {batch, {out.image, 0, in.image}});
  bool has_strides = false;
  for (int i = 0; i < 3; ++i) {
    const auto [input, output, taps, stride, dilation, pad] = convolution.window.axes[i];
    const int64_t period = stride / std::gcd(stride, dilation);
    const int64_t hop = dilation * period / stride;
    const int64_t phases = std::min<int64_t>(taps, period);
    const int64_t turns = DivideRoundingUp(taps, period);
    const int64_t last = (int64_t{input} - 1 + pad) / stride;
    const int64_t lead = pad - (phases - 1) * dilation;
    const int64_t first = std::min(last, lead > 0 ? DivideRoundingUp(lead, stride) : lead / stride);
    c.Add(kRows,
          {last - first + 1, {out.spatial[i], 0, stride * in.spatial[i]}, i + 1, {1, 0, stride}});
    c.Add(kColumns,
          {phases, {0, filter.spatial[i], dilation * in.spatial[i]}, i + 1, {0, 1, dilation}});
    c.Add(kDepth, {turns,
                   {-hop * out.spatial[i], period * filter.spatial[i], 0},
                   i + 1,
                   {-hop, period, 0},
                   turns <= kMaxFixedSize});
    c.Bound(kLeft, i + 1, first, output, out.spatial[i]);
    c.Bound(kRight, i + 1, 0, taps, filter.spatial[i]);
    c.Bound(kResult, i + 1, first * stride - pad, input, in.spatial[i]);
    c.has_gaps |= phases < stride;
    has_strides |= stride > 1;
  }
  c.Add(kDepth, {outputs, {out.channel, 1, 0}});
  c.Add(group_role, {groups, {outputs * out.channel, outputs, inputs * in.channel}});
  c.Add(kColumns, {inputs, {0, groups * outputs, in.channel}});
  // As on the CPU, which shows only where a factor is infinite or NaN.
  c.skips_padding = (has_strides || !convolution.channels.IsOneToOne()) &&
                    !(c.edges[kLeft].empty() && c.edges[kRight].empty());
  return c;
}

bool SuitsDepthwiseShader(const Convolution& convolution, const Tensor& input,
                          const Tensor& filter) {
  const auto& [planes, height, width] = convolution.window.axes;
  return convolution.channels.IsOneToOne() && !convolution.is_channels_first && planes.input == 1 &&
         planes.output == 1 && planes.taps == 1 && planes.pad_before == 0 &&
         std::max(height.taps, width.taps) <= kMaxFixedSize &&
         (convolution.channels.groups | FirstElement(input) | FirstElement(filter)) % 4 == 0;
}

Tensor ConvolveDepthwise(const Convolution& convolution, const Tensor& input, const Tensor& filter,
                         const Shape& shape, Epilogue epilogue) {
  // Neighbours share their loads, where that leaves enough invocations.
  constexpr int64_t kFewestForRuns = 1 << 19;
  const auto& [planes, height, width] = convolution.window.axes;
  const int64_t size = shape.num_elements();
  const bool has_runs = size >= kFewestForRuns && width.dilation == 1 && width.stride <= 2;
  const int run = has_runs ? 4 : 1;
  BoundEpilogue bound(epilogue, 4);
  Tensor result;
  Command command;
  do {
    result = Tensor::OnDevice(bound.StoredType(input.dtype()), shape);
    command = Command(DepthwiseCommand{.input = input,
                                       .filter = filter,
                                       .result = result,
                                       .run = run,
                                       .run_stride = has_runs ? width.stride : 0,
                                       .taps = {height.taps, width.taps},
                                       .channels = convolution.channels.groups,
                                       .input_size = {height.input, width.input},
                                       .output_size = {height.output, width.output},
                                       .strides = {height.stride, width.stride},
                                       .dilations = {height.dilation, width.dilation},
                                       .padding = {height.pad_before, width.pad_before},
                                       .epilogue = bound.fields()});
  } while (!command.fits() && bound.LeaveLast());
  command.Run(size / 4 / width.output * DivideRoundingUp(width.output, run));
  return bound.Finish(result);
}

}  // namespace

Tensor Convolution::Forward(const Tensor& input, const Tensor& filter, const Shape& shape,
                            Epilogue epilogue) const {
  if (SuitsDepthwiseShader(*this, input, filter)) {
    return ConvolveDepthwise(*this, input, filter, shape, epilogue);
  }
  return Contract(PatchesByFilter(*this), input, filter, input.dtype(), shape, epilogue);
}

Tensor Convolution::BackToInput(const Tensor& filter, const Tensor& upstream,
                                const Shape& shape) const {
  return Contract(UpstreamByFilter(*this), upstream, filter, filter.dtype(), shape);
}

Tensor Convolution::BackToFilter(const Tensor& input, const Tensor& upstream,
                                 const Shape& shape) const {
  Contraction c = PatchesByFilter(*this);
  c.Exchange(kRight, kResult, kRows, kDepth);
  return Contract(std::move(c), input, upstream, input.dtype(), shape);
}

}  // namespace tensorloom::gpu
