// Copies that start from a freed twin.
#include "tensor/blocks.h"

#include <gtest/gtest.h>

namespace tensorloom {
namespace {

class BlocksTest : public testing::Test {
 protected:
  static Tensor Patched(const Tensor& source, size_t index) {
    Tensor copy = CopyForPatching(source);
    copy.mutable_data<int32_t>()[index] = 1;
    RecordPatch(source, copy, index, index);
    return copy;
  }

  Tensor source_ = Tensor::Zeros(DType::kInt32, {1 << 15});
};

TEST_F(BlocksTest, AFreedCopyIsMendedAndReused) {
  const std::byte* block = Patched(source_, 5).data();
  const Tensor copy = CopyForPatching(source_);
  EXPECT_EQ(copy.data(), block);
  EXPECT_TRUE(AreIdentical(copy, source_));
}

TEST_F(BlocksTest, AFreedSourceIsMendedAndReused) {
  const std::byte* block = source_.data();
  source_ = Patched(source_, 5);
  const Tensor copy = CopyForPatching(source_);
  EXPECT_EQ(copy.data(), block);
  EXPECT_TRUE(AreIdentical(copy, source_));
}

TEST_F(BlocksTest, AWriteToEitherTwinIsNotMissed) {
  Patched(source_, 5).mutable_data<int32_t>()[9] = 2;
  EXPECT_TRUE(AreIdentical(CopyForPatching(source_), source_));
  Patched(source_, 5);
  source_.mutable_data<int32_t>()[9] = 3;
  EXPECT_TRUE(AreIdentical(CopyForPatching(source_), source_));
}

TEST_F(BlocksTest, AViewIsNoTwin) {
  Patched(source_, 5);
  const Tensor front = source_.View(0, {1 << 14});
  EXPECT_TRUE(AreIdentical(CopyForPatching(front), front));
}

}  // namespace
}  // namespace tensorloom
