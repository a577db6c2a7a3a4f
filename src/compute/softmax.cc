#include "compute/softmax.h"

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "compute/reduce_floats.h"
#include "compute/vector_math.h"

namespace tensorloom {
namespace {

using simd::F32x4;
using simd::kLanes;

// Partial sums move into a double this often, so that a long row loses no accuracy.
constexpr size_t kSumBlock = 256;
// With fewer classes, the lanes of a vector are four rows.
constexpr size_t kFewClasses = 12;

// exp(x) for x <= 0, as a power of two. That saves a quarter of simd::Exp's work, and rounding the
// exponent loses no more than subtracting the largest logit already can.
TENSORLOOM_INLINE F32x4 ExpOfShifted(F32x4 x) {
  // log2(e); the power that gives 0; and a sum with the last holds a biased exponent in its low
  // bits.
  static constexpr float kConstants[] = {1.44269504F, -127, 0x1.8p23F + 127};
  static constexpr float kSeries[] = {1.0F,         0.693146978F,   0.240222419F,
                                      0.055507338F, 0.00967152224F, 0.00132647423F};
  const float* constants = simd::Table(kConstants);
  const F32x4 power = simd::FastMax(x * constants[0], simd::Splat(constants[1]));
  const F32x4 rounded = power + constants[2];
  return simd::Polynomial(power - (rounded - constants[2]), kSeries) *
         simd::FromExponent(reinterpret_cast<simd::U32x4>(rounded));
}

// Returns the sum of exp(logit - largest), and stores its terms unless `terms` is null.
float SumExponentials(const float* logits, float largest, float* terms, size_t size) {
  // Exponentials side by side hide each other's latency.
  constexpr size_t kVectors = 4;
  const size_t whole = size - size % kLanes;
  double total = 0;
  for (size_t i = 0; i < whole;) {
    F32x4 sum = {};
    const size_t end = std::min(whole, i + kSumBlock);
#pragma clang loop unroll(disable)
    for (; i + kVectors * kLanes <= end; i += kVectors * kLanes) {
      F32x4 some[kVectors];
      TENSORLOOM_UNROLL
      for (size_t j = 0; j < kVectors; ++j) {
        some[j] = ExpOfShifted(simd::Load(logits + i + j * kLanes) - largest);
      }
      if (terms != nullptr) {
        TENSORLOOM_UNROLL
        for (size_t j = 0; j < kVectors; ++j) simd::Store(terms + i + j * kLanes, some[j]);
      }
      sum += (some[0] + some[1]) + (some[2] + some[3]);
    }
#pragma clang loop unroll(disable)
    for (; i < end; i += kLanes) {
      const F32x4 term = ExpOfShifted(simd::Load(logits + i) - largest);
      if (terms != nullptr) simd::Store(terms + i, term);
      sum += term;
    }
    total += simd::SumLanes(sum);
  }
  if (whole < size) {
    const F32x4 rest = simd::LoadPartial(logits + whole, size - whole, -INFINITY);
    const F32x4 term = ExpOfShifted(rest - largest);
    if (terms != nullptr) simd::StorePartial(terms + whole, term, size - whole);
    total += simd::SumLanes(term);
  }
  return static_cast<float>(total);
}

void SoftmaxOfRow(SoftmaxForm form, const float* logits, float* output, size_t size) {
  const float largest = LargestNumber(logits, size);
  if (form == SoftmaxForm::kLogarithms) {
    const float log_sum = std::log(SumExponentials(logits, largest, nullptr, size));
    size_t i = 0;
    for (; i + kLanes <= size; i += kLanes) {
      simd::Store(output + i, simd::Load(logits + i) - largest - log_sum);
    }
    for (; i < size; ++i) output[i] = logits[i] - largest - log_sum;
  } else {
    const float scale = 1 / SumExponentials(logits, largest, output, size);
#pragma clang loop interleave_count(4)
    for (size_t i = 0; i < size; ++i) output[i] *= scale;
  }
}

void SoftmaxOfFourRows(SoftmaxForm form, const float* logits, float* output, size_t size) {
  F32x4 columns[kFewClasses];
  F32x4 largest = simd::Splat(-INFINITY);
  for (size_t i = 0; i < size; ++i) {
    columns[i] = F32x4{logits[i], logits[size + i], logits[2 * size + i], logits[3 * size + i]};
    largest = simd::FastMax(largest, columns[i]);
  }
  const bool is_log = form == SoftmaxForm::kLogarithms;
  F32x4 sum = {};
  for (size_t i = 0; i < size; ++i) {
    const F32x4 shifted = columns[i] - largest;
    const F32x4 term = ExpOfShifted(shifted);
    columns[i] = is_log ? shifted : term;
    sum += term;
  }
  if (is_log) sum = simd::Log(sum);
  for (size_t i = 0; i < size; ++i) {
    const F32x4 result = is_log ? columns[i] - sum : columns[i] / sum;
    for (size_t lane = 0; lane < kLanes; ++lane) output[lane * size + i] = result[lane];
  }
}

}  // namespace

void Softmax(SoftmaxForm form, const float* logits, float* output, size_t rows, size_t classes) {
  const Work work = Work::MultiplyAdds(uint64_t{rows} * classes * 20);
  ParallelForUnits(rows, classes < kFewClasses ? kLanes : 1, work, [=](size_t row, size_t end) {
    for (; classes < kFewClasses && row + kLanes <= end; row += kLanes) {
      SoftmaxOfFourRows(form, logits + row * classes, output + row * classes, classes);
    }
    for (; row < end; ++row) {
      SoftmaxOfRow(form, logits + row * classes, output + row * classes, classes);
    }
  });
}

void Softmax(SoftmaxForm form, const double* logits, double* output, size_t rows, size_t classes) {
  const bool is_log = form == SoftmaxForm::kLogarithms;
  for (; rows > 0; --rows, logits += classes, output += classes) {
    const double largest = *std::max_element(logits, logits + classes);
    double sum = 0;
    for (size_t i = 0; i < classes; ++i) {
      const double shifted = logits[i] - largest;
      const double term = std::exp(shifted);
      output[i] = is_log ? shifted : term;
      sum += term;
    }
    if (is_log) sum = std::log(sum);
    for (size_t i = 0; i < classes; ++i) output[i] = is_log ? output[i] - sum : output[i] / sum;
  }
}

}  // namespace tensorloom
