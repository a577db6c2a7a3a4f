// Float32 products against a naive loop, at every edge of a register tile and of a cache block.
#include "compute/gemm.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "compute/gemm_kernel.h"
#include "compute/plain_products.h"
#include "compute/product_test_data.h"

namespace tensorloom {
namespace {

using View = MatrixView<float>;

std::vector<float> NaiveProduct(const View& left, const View& right) {
  std::vector<float> product(left.rows * right.columns);
  for (size_t i = 0; i < left.rows; ++i) {
    for (size_t j = 0; j < right.columns; ++j) {
      float& sum = product[i * right.columns + j];
      for (size_t k = 0; k < left.columns; ++k) sum += *left.At(i, k) * *right.At(k, j);
    }
  }
  return product;
}

// Every transpose form, packed beforehand and not, with and without an epilogue.
void CheckProduct(size_t rows, size_t depth, size_t columns, Activation activation) {
  const std::vector<float> a = SmallIntegers(rows * depth, 1);
  const std::vector<float> b = SmallIntegers(depth * columns, 2);
  const FullEpilogue full(rows, columns, activation);
  FullEpilogue plain(rows, columns, activation);
  plain.DropAddend();
  for (int form = 0; form < 4; ++form) {
    SCOPED_TRACE(testing::Message() << rows << "x" << depth << "x" << columns << " form " << form);
    const View left = View::Dense(a.data(), rows, depth, (form & 1) != 0);
    const View right = View::Dense(b.data(), depth, columns, (form & 2) != 0);
    const std::vector<float> sums = NaiveProduct(left, right);
    const auto expect = [&](const auto& operand, const Epilogue& epilogue,
                            const std::vector<float>& expected) {
      std::vector<float> result(rows * columns, NAN);
      Gemm(left, operand, {result.data(), columns, epilogue});
      EXPECT_EQ(result, expected);
    };
    expect(right, {}, sums);
    expect(right, full.epilogue, full.AppliedTo(sums));
    expect(right, plain.epilogue, plain.AppliedTo(sums));
    expect(PackedMatrix(right), full.epilogue, full.AppliedTo(sums));
  }
}

TEST(Gemm, MatchesAtEveryTileEdge) {
  size_t turn = 0;
  for (size_t rows = 0; rows <= 2 * kStripRows + 1; ++rows) {
    for (size_t columns = 0; columns <= 2 * kPanelColumns + 1; ++columns) {
      for (const size_t depth : {0, 1, 2, 3, 4, 5, 9}) {
        CheckProduct(rows, depth, columns, kActivations[turn++ % std::size(kActivations)]);
      }
    }
  }
}

TEST(Gemm, AddsTheBiasOnceAndActivatesOnceAcrossDepthBlocks) {
  for (const Activation activation : kActivations) {
    for (const size_t depth : {kMaxBlockDepth, kMaxBlockDepth + 1, 2 * kMaxBlockDepth + 3}) {
      CheckProduct(9, depth, 11, activation);
    }
  }
}

TEST(Gemm, MatchesAcrossTilesOfTheResult) {
  CheckProduct(1031, 5, 9, Activation::kPrelu);
  CheckProduct(5, 2 * kMaxBlockDepth, 173, Activation::kPrelu);
}

TEST(Gemm, MatchesWithALongVectorOnEitherSide) {
  CheckProduct(1, 7, 2051, Activation::kPrelu);
  CheckProduct(2051, 7, 1, Activation::kPrelu);
}

TEST(Gemm, MultipliesBlocksAndAccumulatesInPlace) {
  constexpr size_t kSize = 20;
  const std::vector<float> a = SmallIntegers(kSize * kSize, 1);
  const std::vector<float> before = SmallIntegers(kSize * kSize, 2);
  for (const size_t rows : {1, 7}) {
    for (const size_t columns : {1, 11}) {
      const View left = View::Dense(a.data(), kSize, kSize, true).Block(1, 2, rows, 13);
      const View right = View::Dense(a.data(), kSize, kSize).Block(3, 4, 13, columns);
      std::vector<float> result = before;
      Gemm(left, right, ResultMatrix{result.data(), kSize, {.addend = result.data()}}.From(2, 5));

      const std::vector<float> sums = NaiveProduct(left, right);
      std::vector<float> expected = before;
      for (size_t i = 0; i < sums.size(); ++i) {
        expected[(2 + i / columns) * kSize + 5 + i % columns] += sums[i];
      }
      EXPECT_EQ(result, expected);
    }
  }
}

TEST(Gemm, KeepsNanInItsOwnRowThroughEveryActivation) {
  constexpr size_t kSize = 11;
  std::vector<float> a = SmallIntegers(kSize * kSize, 1);
  const std::vector<float> b = SmallIntegers(kSize * kSize, 2);
  a[3] = NAN;
  for (const Activation activation : kActivations) {
    const FullEpilogue full(kSize, kSize, activation);
    std::vector<float> result(kSize * kSize);
    Gemm(View::Dense(a.data(), kSize, kSize), View::Dense(b.data(), kSize, kSize),
         {result.data(), kSize, full.epilogue});
    for (size_t i = 0; i < result.size(); ++i) EXPECT_EQ(std::isnan(result[i]), i < kSize) << i;
  }
}

TEST(PlainProduct, MatchesInEveryTransposeForm) {
  const std::vector<float> a = SmallIntegers(3 * 5, 1);
  const std::vector<float> b = SmallIntegers(5 * 7, 2);
  for (int form = 0; form < 4; ++form) {
    const View left = View::Dense(a.data(), 3, 5, (form & 1) != 0);
    const View right = View::Dense(b.data(), 5, 7, (form & 2) != 0);
    std::vector<float> result(3 * 7, NAN);
    PlainProduct(left, right, result.data());
    EXPECT_EQ(result, NaiveProduct(left, right));
  }
}

}  // namespace
}  // namespace tensorloom
