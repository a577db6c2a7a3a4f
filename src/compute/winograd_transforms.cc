// The matrices of Toom and Cook, which evaluate polynomials at some points and at infinity.
#include "compute/winograd_transforms.h"

#include <algorithm>
#include <array>

#include "compute/codegen.h"

namespace tensorloom {
namespace {

// Of the points with few bits, these magnify rounding errors least: 1.3, 2.8 and 3.5 times. The
// textbook's 0, ±1 and ±2 are much worse.
constexpr std::array<double, 0> kOnePoint = {};
constexpr std::array kFourPoints = {0.0, 1.0, -1.0};
constexpr std::array kSixPoints = {0.0, 0.75, -0.75, 1.375, -1.375};
constexpr std::array kSevenPoints = {0.25, -0.25, 0.875, -0.875, 1.75, -1.75};

template <size_t kRows, size_t kColumns>
using Matrix = std::array<std::array<float, kColumns>, kRows>;

// Row i holds the polynomial whose roots are all the points but number i.
template <size_t kFinite>
constexpr auto InputMatrix(const std::array<double, kFinite>& points) {
  Matrix<kFinite + 1, kFinite + 1> matrix = {};
  for (size_t i = 0; i <= kFinite; ++i) {
    auto& row = matrix[i];
    row[0] = 1;
    for (size_t j = 0; j < kFinite; ++j) {
      if (j == i) continue;
      for (size_t k = kFinite + 1; k-- > 0;) {
        row[k] = static_cast<float>((k > 0 ? row[k - 1] : 0) - points[j] * row[k]);
      }
    }
  }
  return matrix;
}

template <size_t kTaps, size_t kFinite>
constexpr auto FilterMatrix(const std::array<double, kFinite>& points) {
  Matrix<kFinite + 1, kTaps> matrix = {};
  for (size_t i = 0; i < kFinite; ++i) {
    double term = 1;
    for (size_t j = 0; j < kFinite; ++j) term /= j == i ? 1 : points[i] - points[j];
    for (size_t k = 0; k < kTaps; ++k, term *= points[i]) matrix[i][k] = static_cast<float>(term);
  }
  matrix[kFinite][kTaps - 1] = 1;
  return matrix;
}

template <size_t kOutputs, size_t kFinite>
constexpr auto OutputMatrix(const std::array<double, kFinite>& points) {
  Matrix<kOutputs, kFinite + 1> matrix = {};
  for (size_t i = 0; i < kFinite; ++i) {
    double power = 1;
    for (size_t k = 0; k < kOutputs; ++k, power *= points[i]) {
      matrix[k][i] = static_cast<float>(power);
    }
  }
  matrix[kOutputs - 1][kFinite] = 1;
  return matrix;
}

template <const auto& kPoints>
constexpr auto kInputMatrix = InputMatrix(kPoints);
template <const auto& kPoints, size_t kTaps>
constexpr auto kFilterMatrix = FilterMatrix<kTaps>(kPoints);
template <const auto& kPoints, size_t kOutputs>
constexpr auto kOutputMatrix = OutputMatrix<kOutputs>(kPoints);

// Once it is unrolled, zeros cost nothing and ones no multiplication.
template <const auto& kMatrix>
void Mix(const Lines& given) {
  constexpr size_t kColumns = kMatrix[0].size();
  const Lines lines = given;
  const size_t last = lines.length - simd::kLanes;
  // V8 would build each constant vector in three instructions, where a load takes one.
  const auto* factors = &kMatrix;
#pragma clang loop unroll(disable)
  for (size_t group = 0; group < lines.groups; ++group) {
#pragma clang loop unroll(disable)
    for (size_t next = 0; next < lines.length; next += simd::kLanes) {
      const size_t at = std::min(next, last);
      size_t from = group * lines.from_step + at;
      float* to = lines.to + group * lines.to_step + at;
      KeepOpaque(from);
      KeepOpaque(factors);
      simd::F32x4 x[kColumns];
      TENSORLOOM_UNROLL
      for (size_t j = 0; j < kColumns; ++j) x[j] = simd::Load(lines.from[j] + from);
      TENSORLOOM_UNROLL
      for (size_t i = 0; i < kMatrix.size(); ++i, to += lines.to_stride) {
        simd::F32x4 sum = simd::Splat(-0.0f);
        bool is_first = true;
        TENSORLOOM_UNROLL
        for (size_t j = kColumns; j > 0; --j) {
          const float factor = kMatrix[i][j - 1];
          if (factor == 0) continue;
          if (factor == 1 || factor == -1) {
            sum = factor == 1 ? sum + x[j - 1] : sum - x[j - 1];
          } else {
            const simd::F32x4 loaded = simd::Splat((*factors)[i][j - 1]);
            sum = is_first ? loaded * x[j - 1] : simd::MulAdd(loaded, x[j - 1], sum);
          }
          is_first = false;
        }
        KeepOpaque(to);
        simd::Store(to, sum);
      }
    }
  }
}

template <const auto& kPoints, size_t kOutputs>
constexpr WinogradAxis MakeAxis() {
  constexpr size_t kTaps = kPoints.size() + 2 - kOutputs;
  return {kPoints.size() + 1,
          kOutputs,
          kTaps,
          Mix<kInputMatrix<kPoints>>,
          Mix<kFilterMatrix<kPoints, kTaps>>,
          Mix<kOutputMatrix<kPoints, kOutputs>>};
}

constexpr WinogradAxis::Transform kCopy = Mix<kInputMatrix<kOnePoint>>;

}  // namespace

constinit const WinogradAxis kWinogradAxes[] = {{1, 1, 1, kCopy, kCopy, kCopy},
                                                MakeAxis<kFourPoints, 2>(),
                                                MakeAxis<kSixPoints, 4>(),
                                                MakeAxis<kSevenPoints, 3>(),
                                                MakeAxis<kSevenPoints, 4>()};

}  // namespace tensorloom
