// The features that speech models listen to: spectrograms and mel-frequency cepstral coefficients.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/signal/fourier.h"

namespace tensorloom {
namespace {

struct Spectrogram {
  explicit Spectrogram(const Attrs& attrs)
      : window_size(attrs.GetInt("window_size")),
        stride(attrs.GetInt("stride")),
        is_squared(attrs.GetBool("magnitude_squared")) {
    TL_REQUIRE(window_size > 1 && window_size <= INT32_MAX,
               "window_size must be at least 2 and fit in an int32, but is ", window_size);
    TL_REQUIRE(stride > 0, "stride must be positive, but is ", stride);
  }

  int64_t fft_length() const { return std::bit_ceil(static_cast<uint32_t>(window_size)); }

  // A periodic Hann window.
  const std::vector<double>& Window() {
    const double step = 2 * std::numbers::pi / static_cast<double>(window_size);
    while (std::ssize(window) < window_size) {
      window.push_back(0.5 - 0.5 * std::cos(step * static_cast<double>(window.size())));
    }
    return window;
  }

  int64_t window_size;
  int64_t stride;
  bool is_squared;
  std::vector<double> window;
  std::unique_ptr<Fourier> fourier;
};

void SpectrogramShape(ShapeContext& c) {
  const Spectrogram& state = c.State<Spectrogram>();
  const Shape input = c.InputWithRank(0, 2);
  const int64_t samples = input.dim(0);
  const int64_t frames =
      samples < state.window_size ? 0 : (samples - state.window_size) / state.stride + 1;
  c.SetOutput(
      0, {input.dim(1), samples == kUnknownDim ? samples : frames, state.fft_length() / 2 + 1});
}

void SpectrogramKernel(KernelContext& c) {
  Tensor& output = c.Allocate(0);
  if (output.empty()) return;
  Spectrogram& state = c.State<Spectrogram>();
  const auto length = static_cast<size_t>(state.fft_length());
  Fourier& fourier = Fourier::Kept(state.fourier, length);
  const std::vector<double>& window = state.Window();
  std::vector<double> signal(length);
  std::vector<Complex128> spectrum(length / 2 + 1);
  const auto channels = static_cast<size_t>(output.dim(0));
  auto* to = output.mutable_data<float>();
  for (size_t channel = 0; channel < channels; ++channel) {
    for (int64_t frame = 0; frame < output.dim(1); ++frame) {
      const float* samples = c.input(0).data<float>() + frame * state.stride * channels + channel;
      for (size_t i = 0; i < window.size(); ++i) signal[i] = samples[i * channels] * window[i];
      fourier.Forward(signal.data(), spectrum.data());
      for (const Complex128 bin : spectrum) {
        const auto power = static_cast<float>(bin.real() * bin.real() + bin.imag() * bin.imag());
        *to++ = state.is_squared ? power : std::sqrt(power);
      }
    }
  }
}

double ToMel(double hertz) { return 1127 * std::log1p(hertz / 700); }

// Triangular filters, evenly spaced in mels, and the cosine transform of their logarithms.
class Cepstrum {
 public:
  explicit Cepstrum(const Attrs& attrs)
      : lowest_(attrs.GetFloat("lower_frequency_limit")),
        highest_(attrs.GetFloat("upper_frequency_limit")),
        filters_(attrs.GetInt("filterbank_channel_count")),
        coefficients_(attrs.GetInt("dct_coefficient_count")) {
    TL_REQUIRE(lowest_ >= 0 && highest_ > lowest_ && std::isfinite(highest_),
               "The frequency limits must be finite and rise from 0 or more, but are ", lowest_,
               " and ", highest_);
    TL_REQUIRE(coefficients_ > 0 && coefficients_ <= filters_, "dct_coefficient_count, ",
               coefficients_, ", must be from 1 to filterbank_channel_count, ", filters_);
  }

  int64_t coefficients() const { return coefficients_; }

  void Prepare(size_t bins, int32_t sample_rate) {
    if (!cosines_) cosines_ = MakeCosines();
    if (bins == bins_ && sample_rate == sample_rate_) return;
    // One more at each end, for the halves of the outer triangles that belong to no filter.
    energies_ = Tensor(DType::kFloat64, {filters_ + 2});
    const double bin_hertz = 0.5 * sample_rate / static_cast<double>(bins - 1);
    const double first = std::floor(1.5 + lowest_ / bin_hertz);
    const double last = std::floor(highest_ / bin_hertz);
    const double spacing = (ToMel(highest_) - ToMel(lowest_)) / static_cast<double>(filters_ + 1);
    std::vector<Share> shares;
    // As in TensorFlow, a spectrogram that ends below the upper limit gives zeros.
    is_too_short_ = last >= static_cast<double>(bins);
    for (double bin = first; bin <= last && !is_too_short_; ++bin) {
      const double place = (ToMel(bin * bin_hertz) - ToMel(lowest_)) / spacing;
      const double below =
          std::fmin(std::fmax(std::floor(place), 0), static_cast<double>(filters_));
      shares.push_back({static_cast<size_t>(bin), static_cast<size_t>(below), place - below});
    }
    shares_ = std::move(shares);
    bins_ = bins;
    sample_rate_ = sample_rate;
  }

  void Compute(const float* powers, float* result) {
    constexpr double kFloor = 1e-12;
    const std::span<double> energies = energies_.mutable_values<double>();
    std::fill(energies.begin(), energies.end(), 0);
    for (const Share& share : shares_) {
      const double magnitude = std::sqrt(static_cast<double>(powers[share.bin]));
      energies[share.filter] += magnitude * (1 - share.of_next);
      energies[share.filter + 1] += magnitude * share.of_next;
    }
    const std::span<double> logs = energies.subspan(1, energies.size() - 2);
    for (double& energy : logs) energy = is_too_short_ ? 0 : std::log(std::max(energy, kFloor));
    const double* cosine = cosines_.data<double>();
    for (int64_t i = 0; i < coefficients_; ++i) {
      double sum = 0;
      for (const double log : logs) sum += log * *cosine++;
      result[i] = static_cast<float>(sum);
    }
  }

 private:
  // A bin of the spectrogram is divided between two neighbouring filters.
  struct Share {
    size_t bin;
    size_t filter;
    double of_next;
  };

  Tensor MakeCosines() const {
    Tensor cosines(DType::kFloat64, {coefficients_, filters_});
    const auto count = static_cast<double>(filters_);
    for (size_t i = 0; i < cosines.size(); ++i) {
      const auto [order, filter] = std::div(static_cast<int64_t>(i), filters_);
      const double phase = static_cast<double>(order) * (static_cast<double>(filter) + 0.5) / count;
      cosines.mutable_data<double>()[i] = std::sqrt(2 / count) * std::cos(std::numbers::pi * phase);
    }
    return cosines;
  }

  double lowest_;
  double highest_;
  int64_t filters_;
  int64_t coefficients_;
  Tensor cosines_;
  Tensor energies_;
  size_t bins_ = 0;
  int32_t sample_rate_ = 0;
  bool is_too_short_ = false;
  std::vector<Share> shares_;
};

void MfccShape(ShapeContext& c) {
  const Shape input = c.InputWithRank(0, 3);
  TL_REQUIRE(input.dim(2) == kUnknownDim || input.dim(2) >= 2,
             "The spectrogram must have at least 2 bins, but has shape ", input);
  c.RequireScalar(1);
  const int64_t sample_rate = c.IntValue(1).value_or(1);
  TL_REQUIRE(sample_rate > 0, "sample_rate must be positive, but is ", sample_rate);
  c.SetOutput(0, input.WithDim(2, c.State<Cepstrum>().coefficients()));
}

void MfccKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  Tensor& output = c.Allocate(0);
  if (output.empty()) return;
  Cepstrum& cepstrum = c.State<Cepstrum>();
  const auto bins = static_cast<size_t>(input.dim(2));
  cepstrum.Prepare(bins, c.input(1).scalar<int32_t>("sample_rate"));
  for (size_t frame = 0; frame < input.size() / bins; ++frame) {
    cepstrum.Compute(input.data<float>() + frame * bins,
                     output.mutable_data<float>() + frame * cepstrum.coefficients());
  }
}

}  // namespace

void RegisterAudioFeatureOps(OpRegistry& registry) {
  registry.Add("AudioSpectrogram").SetShape(SpectrogramShape).SetKernel(SpectrogramKernel);
  registry.Add("Mfcc").SetShape(MfccShape).SetKernel(MfccKernel);
}

}  // namespace tensorloom
