#include "ops/linalg/factorizations.h"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <complex>

namespace tensorloom {
namespace {

// Everything is computed in this one layout, since each other would compile its own products.
template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

template <class T>
auto RowMajor(T* data, size_t rows, size_t columns) {
  using Stored =
      Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Stored, Stored>>(
      data, static_cast<Eigen::Index>(rows), static_cast<Eigen::Index>(columns));
}

}  // namespace

template <class T>
auto SquareMatrix<T>::ToEigen() const {
  const auto stored = RowMajor(data_, size_, size_);
  return adjoint_ ? Matrix<T>(stored.adjoint()) : Matrix<T>(stored);
}

template <class T>
LogDeterminant<T> SquareMatrix<T>::Determinant() const {
  const Eigen::PartialPivLU<Matrix<T>> lu(ToEigen());
  LogDeterminant<T> result = {static_cast<double>(lu.permutationP().determinant()), 0};
  for (const T pivot : lu.matrixLU().diagonal()) {
    result.sign *= Eigen::numext::sign(pivot);
    result.log_magnitude += std::log(std::abs(pivot));
  }
  // Adding zero drops the sign of a zero.
  result.sign += T{};
  return result;
}

template <class T>
bool SquareMatrix<T>::Solve(T* sides, size_t columns) const {
  const Eigen::PartialPivLU<Matrix<T>> lu(ToEigen());
  if ((lu.matrixLU().diagonal().array() == T{}).any()) return false;
  const Matrix<T> solution = lu.solve(Matrix<T>(RowMajor(sides, size_, columns)));
  RowMajor(sides, size_, columns) = solution;
  return true;
}

template <class T>
void SquareMatrix<T>::SolveTriangular(bool lower, T* sides, size_t columns) const {
  Matrix<T> matrix = ToEigen();
  Matrix<T> solution = RowMajor(sides, size_, columns);
  // Read backwards, a lower system is an upper one, whose solver the LU factors need anyway.
  const bool is_reversed = lower != adjoint_;
  const auto reverse = [](Matrix<T>& m) { std::reverse(m.data(), m.data() + m.size()); };
  if (is_reversed) {
    reverse(matrix);
    reverse(solution);
  }
  matrix.template triangularView<Eigen::Upper>().solveInPlace(solution);
  if (is_reversed) reverse(solution);
  RowMajor(sides, size_, columns) = solution;
}

template <class T>
bool SquareMatrix<T>::Cholesky(T* factor) const {
  const Eigen::LLT<Matrix<T>> llt(ToEigen());
  if (llt.info() != Eigen::Success) return false;
  RowMajor(factor, size_, size_) = llt.matrixL();
  return true;
}

template class SquareMatrix<double>;
template class SquareMatrix<std::complex<double>>;

}  // namespace tensorloom
