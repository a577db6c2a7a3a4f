// Shapes, buffers, views and casts.
#include "tensor/tensor.h"

#include <gtest/gtest.h>

#include <cmath>

#include "tensor/cast.h"

namespace tensorloom {
namespace {

TEST(Shape, BroadcastsUnknownDimensions) {
  EXPECT_EQ(BroadcastShapes({kUnknownDim, 1}, {3}), Shape({kUnknownDim, 3}));
  EXPECT_EQ(BroadcastShapes({kUnknownDim}, {4}), Shape({4}));
  EXPECT_EQ(BroadcastShapes({1}, {kUnknownDim}), Shape({kUnknownDim}));
  EXPECT_EQ(BroadcastShapes({0}, {1}), Shape({0}));
  EXPECT_THROW(BroadcastShapes({2}, {3}), Error);
}

TEST(Shape, HoldsMoreDimensionsThanFitInline) {
  const Shape shape = Shape({1, 2, 3, 4, 5}).Concat({6, 7, 8, 9});
  EXPECT_EQ(shape.num_elements(), 362880);
  EXPECT_EQ(shape.WithoutDim(0).Slice(-2), Shape({8, 9}));
}

TEST(Tensor, RefusesSizesThatOverflow) {
  constexpr int64_t kHuge = int64_t{1} << 32;
  EXPECT_THROW(Tensor(DType::kFloat32, {kHuge}), Error);
  EXPECT_THROW(Tensor(DType::kFloat32, {kHuge, kHuge}), Error);
  EXPECT_THROW(Tensor(DType::kFloat32, {-2}), Error);
  EXPECT_TRUE(Tensor(DType::kFloat32, {kHuge, 0}).empty());
}

TEST(Tensor, ViewsShareTheBuffer) {
  const Tensor whole = Tensor::IntVector(DType::kInt32, Dims{1, 2, 3, 4});
  const Tensor tail = whole.View(2, {2});
  EXPECT_EQ(tail.ToInts(), Dims({3, 4}));
  EXPECT_FALSE(whole.is_exclusive());
  EXPECT_THROW(whole.View(3, {2}), Error);
}

TEST(Tensor, OwnsItsStringsOnceSealed) {
  Tensor copy(DType::kString, {2});
  {
    const std::string text(100, 'x');
    copy.mutable_data<std::string_view>()[1] = text;
    copy.Seal();
  }
  EXPECT_EQ(copy.values<std::string_view>()[0], "");
  EXPECT_EQ(copy.values<std::string_view>()[1], std::string(100, 'x'));
}

TEST(Tensor, ReturnsItsMemory) {
  const size_t before = BufferMemoryUsage().bytes;
  {
    const Tensor tensor(DType::kFloat64, {10});
    EXPECT_EQ(BufferMemoryUsage().bytes, before + 80);
  }
  EXPECT_EQ(BufferMemoryUsage().bytes, before);
}

TEST(Half, EveryValueSurvivesFloat) {
  for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
    const auto value = static_cast<float>(std::bit_cast<Half>(static_cast<uint16_t>(bits)));
    if (!std::isnan(value)) ASSERT_EQ(Half(value).bits, bits);
  }
}

TEST(Half, RoundsTiesToEven) {
  EXPECT_EQ(static_cast<float>(Half(2049.0F)), 2048.0F);
  EXPECT_EQ(static_cast<float>(Half(2051.0F)), 2052.0F);
  EXPECT_EQ(static_cast<float>(Half(65519.0F)), 65504.0F);
  EXPECT_TRUE(std::isinf(static_cast<float>(Half(65520.0F))));
  EXPECT_EQ(static_cast<float>(BFloat16(257.0F)), 256.0F);
}

TEST(Cast, KeepsInt64Exact) {
  constexpr int64_t kOdd = (int64_t{1} << 60) + 1;
  EXPECT_EQ(Cast(Tensor::Scalar(kOdd), DType::kUInt64).ToInt("x"), kOdd);
}

}  // namespace
}  // namespace tensorloom
