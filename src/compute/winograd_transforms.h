// Winograd's algorithm along one axis: `outputs` sums of `taps` products each, from only `points`
// multiplications. The inputs and the taps are each transformed into a value for each point, those
// are multiplied, and a third transform gives the sums.
#pragma once

#include <cstddef>

namespace tensorloom {

inline constexpr size_t kMaxWinogradPoints = 7;

// Lines of `length` floats, at least a vector of them, that a small matrix mixes into other lines.
// It does so `groups` times, a step further on each time. The two sides do not overlap.
struct Lines {
  // Makes the lines that are read `stride` apart.
  void ReadFrom(const float* first, size_t stride, size_t count) {
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i < count; ++i) from[i] = first + i * stride;
  }

  const float* from[kMaxWinogradPoints] = {};
  float* to = nullptr;
  size_t to_stride = 0;
  size_t length = 0;
  size_t groups = 1;
  size_t from_step = 0;
  size_t to_step = 0;
};

struct WinogradAxis {
  using Transform = void (*)(const Lines& lines);

  size_t points;
  size_t outputs;
  size_t taps;
  Transform input;
  Transform filter;
  Transform output;
};

// One tap for one output, which changes nothing; F(2, 3); F(4, 3); F(3, 5); and F(4, 4).
extern const WinogradAxis kWinogradAxes[5];

}  // namespace tensorloom
