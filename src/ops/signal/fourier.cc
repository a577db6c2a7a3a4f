#include "ops/signal/fourier.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "base/error.h"

namespace tensorloom {
namespace {

// Eigen counts in ints, and the tables of a longer transform would not fit in memory.
constexpr size_t kMaxLength = size_t{1} << 26;

// A factor p costs Eigen p steps for each element, which beyond this is more than a chirp costs.
constexpr size_t kLargestDirectFactor = 31;

// Eigen cannot transform a single element either.
bool NeedsChirp(size_t length) {
  if (length == 1) return true;
  for (size_t factor = 2; factor <= kLargestDirectFactor; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length > 1;
}

}  // namespace

struct Fourier::Engine : Eigen::FFT<double> {
  Engine() { SetFlag(HalfSpectrum); }
};

Fourier::Fourier(size_t length) : length_(length), engine_(std::make_unique<Engine>()) {
  if (length > kMaxLength) {
    Fail(Code::kResourceExhausted, "A Fourier transform of length ", length, " is too long");
  }
  if (NeedsChirp(length)) PrepareChirp();
}

Fourier::~Fourier() = default;

Fourier& Fourier::Kept(std::unique_ptr<Fourier>& slot, size_t length) {
  if (!slot || slot->length_ != length) slot = std::make_unique<Fourier>(length);
  return *slot;
}

// As 2jk = j^2 + k^2 - (k - j)^2, a transform is a convolution with a chirp, of any padded length.
void Fourier::PrepareChirp() {
  const size_t padded = std::bit_ceil(2 * length_);
  for (auto* values : {&work_, &work_spectrum_, &filter_spectrum_}) values->resize(padded);
  chirp_.resize(length_);
  for (size_t k = 0; k < length_; ++k) {
    const auto steps = static_cast<double>(uint64_t{k} * k % (2 * length_));
    chirp_[k] = std::polar(1.0, -std::numbers::pi * steps / static_cast<double>(length_));
    work_[k] = work_[(padded - k) % padded] = std::conj(chirp_[k]);
  }
  engine_->fwd(filter_spectrum_.data(), work_.data(), std::ssize(work_));
}

void Fourier::ChirpForward() {
  for (size_t k = 0; k < work_.size(); ++k) work_[k] = k < length_ ? work_[k] * chirp_[k] : 0;
  engine_->fwd(work_spectrum_.data(), work_.data(), std::ssize(work_));
  for (size_t k = 0; k < work_.size(); ++k) work_spectrum_[k] *= filter_spectrum_[k];
  engine_->inv(work_.data(), work_spectrum_.data(), std::ssize(work_));
  for (size_t k = 0; k < length_; ++k) work_[k] *= chirp_[k];
}

void Fourier::ChirpInverse() {
  std::reverse(work_.data() + 1, work_.data() + length_);
  ChirpForward();
  for (size_t k = 0; k < length_; ++k) work_[k] /= static_cast<double>(length_);
}

void Fourier::Forward(const Complex128* signal, Complex128* spectrum) {
  if (chirp_.empty()) return engine_->fwd(spectrum, signal, static_cast<Eigen::Index>(length_));
  std::copy_n(signal, length_, work_.data());
  ChirpForward();
  std::copy_n(work_.data(), length_, spectrum);
}

void Fourier::Inverse(const Complex128* spectrum, Complex128* signal) {
  if (chirp_.empty()) return engine_->inv(signal, spectrum, static_cast<Eigen::Index>(length_));
  std::copy_n(spectrum, length_, work_.data());
  ChirpInverse();
  std::copy_n(work_.data(), length_, signal);
}

void Fourier::Forward(const double* signal, Complex128* spectrum) {
  if (chirp_.empty()) return engine_->fwd(spectrum, signal, static_cast<Eigen::Index>(length_));
  std::copy_n(signal, length_, work_.data());
  ChirpForward();
  std::copy_n(work_.data(), length_ / 2 + 1, spectrum);
}

void Fourier::Inverse(const Complex128* spectrum, double* signal) {
  if (chirp_.empty()) return engine_->inv(signal, spectrum, static_cast<Eigen::Index>(length_));
  for (size_t k = 0; k < length_; ++k) {
    work_[k] = k <= length_ / 2 ? spectrum[k] : std::conj(spectrum[length_ - k]);
  }
  ChirpInverse();
  for (size_t k = 0; k < length_; ++k) signal[k] = work_[k].real();
}

}  // namespace tensorloom
