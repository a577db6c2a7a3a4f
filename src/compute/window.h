// How a window slides over a batch of channels-last images or volumes, for convolution and pooling.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace tensorloom {

// One spatial axis. The padded input, and so every coordinate, fits an int.
struct WindowAxis {
  int input = 1;
  int output = 1;
  int taps = 1;
  int stride = 1;
  int dilation = 1;
  int pad_before = 0;

  // The input coordinate of the first tap at an output position; negative in the padding.
  int Origin(int position) const { return position * stride - pad_before; }

  bool Contains(int coordinate) const { return coordinate >= 0 && coordinate < input; }

  // Whether every tap of the window that starts at `origin` is in the input.
  bool Covers(int origin) const { return origin >= 0 && origin + (taps - 1) * dilation < input; }

  // The taps [begin, end) of the window that starts at `origin` that are in the input.
  struct TapRange {
    int begin;
    int end;
  };
  TapRange Clip(int origin) const {
    if (Covers(origin)) return {0, taps};
    const int end = origin >= input ? 0 : std::min(taps, (input - 1 - origin) / dilation + 1);
    return {std::min(end, origin >= 0 ? 0 : (-origin - 1) / dilation + 1), end};
  }
};

// An image is a volume whose first axis is left at its defaults. Pixels, of the input and of the
// output, and taps are numbered in row-major order, pixels across the whole batch.
struct Window {
  size_t batch = 1;
  std::array<WindowAxis, 3> axes;

  size_t InputPixels() const { return batch * Product(&WindowAxis::input); }
  size_t OutputPixels() const { return batch * Product(&WindowAxis::output); }
  size_t Taps() const { return Product(&WindowAxis::taps); }

  // Whether each output pixel reads just the input pixel in the same place.
  bool IsPointwise() const {
    return std::all_of(axes.begin(), axes.end(), [](const WindowAxis& axis) {
      return axis.taps == 1 && axis.stride == 1 && axis.input == axis.output;
    });
  }

 private:
  size_t Product(int WindowAxis::* size) const {
    return static_cast<size_t>(axes[0].*size) * (axes[1].*size) * (axes[2].*size);
  }
};

// Walks the output pixels of a window that has some, in order.
class WindowCursor {
 public:
  WindowCursor(const Window& window, size_t pixel) : axes_(window.axes) {
    for (int axis = 2; axis >= 0; --axis) {
      position_[axis] = static_cast<int>(pixel % axes_[axis].output);
      pixel /= axes_[axis].output;
    }
    image_ = pixel;
  }

  void Next() {
    if (++position_[2] < axes_[2].output) return;
    position_[2] = 0;
    if (++position_[1] < axes_[1].output) return;
    position_[1] = 0;
    if (++position_[0] < axes_[0].output) return;
    position_[0] = 0;
    ++image_;
  }

  size_t PixelsLeftInRow() const { return axes_[2].output - position_[2]; }

  int Origin(int axis) const { return axes_[axis].Origin(position_[axis]); }

  // The input pixel at these coordinates of the current image. In the padding the number wraps
  // around, and is right again once the distance to a tap in the input is added.
  size_t InputPixel(int z, int y, int x) const {
    return ((image_ * axes_[0].input + z) * axes_[1].input + y) * axes_[2].input + x;
  }

  // Calls visit(tap, input_pixel, count) for the taps of each row of the current window that are in
  // the input, with the first of them.
  template <typename Visit>
  void ForEachRow(Visit visit) const {
    const auto& [depth, height, width] = axes_;
    const int z = Origin(0), y = Origin(1), x = Origin(2);
    const WindowAxis::TapRange planes = depth.Clip(z), rows = height.Clip(y), row = width.Clip(x);
    if (row.begin == row.end) return;
    for (int i = planes.begin; i < planes.end; ++i) {
      for (int j = rows.begin; j < rows.end; ++j) {
        visit((static_cast<size_t>(i) * height.taps + j) * width.taps + row.begin,
              InputPixel(z + i * depth.dilation, y + j * height.dilation,
                         x + row.begin * width.dilation),
              static_cast<size_t>(row.end - row.begin));
      }
    }
  }

  // Calls visit(tap, input_pixel) for each tap of the current window that is in the input.
  template <typename Visit>
  void ForEachTap(Visit visit) const {
    const size_t step = axes_[2].dilation;
    ForEachRow([&](size_t tap, size_t pixel, size_t count) {
      for (size_t k = 0; k < count; ++k) visit(tap + k, pixel + k * step);
    });
  }

 private:
  const std::array<WindowAxis, 3>& axes_;
  size_t image_;
  int position_[3];
};

}  // namespace tensorloom
