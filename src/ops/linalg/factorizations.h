// Determinants, solutions and factors of one row-major matrix at a time. This is the only file that
// compiles Eigen's decompositions, for T of double and std::complex<double>.
#pragma once

#include <cstddef>

namespace tensorloom {

// The determinant is sign * exp(log_magnitude).
template <class T>
struct LogDeterminant {
  T sign;
  double log_magnitude;
};

// A matrix of `size` rows and columns, which must be at least 1.
template <class T>
class SquareMatrix {
 public:
  SquareMatrix(const T* data, size_t size, bool adjoint = false)
      : data_(data), size_(size), adjoint_(adjoint) {}

  LogDeterminant<T> Determinant() const;

  // Replaces `sides`, which has `columns` columns, with the solution. False if there is none.
  bool Solve(T* sides, size_t columns) const;
  // Reads only the stored matrix's lower or upper triangle. A singular one gives infinities.
  void SolveTriangular(bool lower, T* sides, size_t columns) const;

  // Writes the lower factor, reading only the lower triangle. False unless it is positive definite.
  bool Cholesky(T* factor) const;

 private:
  auto ToEigen() const;

  const T* data_;
  size_t size_;
  bool adjoint_;
};

}  // namespace tensorloom
