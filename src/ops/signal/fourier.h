// Discrete Fourier transforms of one length, in O(n log n) whatever its factors are.
#pragma once

#include <memory>
#include <vector>

#include "tensor/element_types.h"

namespace tensorloom {

// Inputs and outputs must not overlap. Inverses are divided by the length.
class Fourier {
 public:
  // The length must be positive.
  explicit Fourier(size_t length);
  ~Fourier();

  // The transform in `slot`, which is made anew unless it has that length.
  static Fourier& Kept(std::unique_ptr<Fourier>& slot, size_t length);

  void Forward(const Complex128* signal, Complex128* spectrum);
  void Inverse(const Complex128* spectrum, Complex128* signal);
  // A real signal's spectrum has length / 2 + 1 bins.
  void Forward(const double* signal, Complex128* spectrum);
  void Inverse(const Complex128* spectrum, double* signal);

 private:
  struct Engine;

  void PrepareChirp();
  // These transform the first `length_` elements of `work_` in place.
  void ChirpForward();
  void ChirpInverse();

  size_t length_;
  std::unique_ptr<Engine> engine_;
  // Bluestein's algorithm, for a length with a large prime factor; otherwise these are empty.
  std::vector<Complex128> chirp_;
  std::vector<Complex128> filter_spectrum_;
  std::vector<Complex128> work_;
  std::vector<Complex128> work_spectrum_;
};

}  // namespace tensorloom
