// StridedCopy against an element-by-element loop, over random views.
#include "compute/strided_copy.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

namespace tensorloom {
namespace {

// A view that touches both ends of its memory, so that a sanitizer sees any overrun.
struct View {
  Dims strides;
  int64_t offset = 0;
  int64_t extent = 1;
};

View RandomView(const Dims& dims, bool may_repeat, std::mt19937& random) {
  std::vector<size_t> order(dims.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (random() % 3 == 0) std::shuffle(order.begin(), order.end(), random);
  constexpr int64_t kSteps[] = {1, 1, 1, 1, 1, 1, 2, -1, -3, 0};
  View view{.strides = Dims(dims.size())};
  for (const size_t axis : order) {
    const int64_t stride = view.extent * kSteps[random() % (may_repeat ? 10 : 9)];
    const int64_t reach = std::abs(stride) * (dims[axis] - 1);
    view.strides[axis] = stride;
    view.extent += reach;
    if (stride < 0) view.offset += reach;
  }
  return view;
}

int64_t PositionIn(const View& view, const Dims& dims, int64_t element) {
  int64_t position = view.offset;
  for (size_t i = dims.size(); i-- > 0; element /= dims[i]) {
    position += element % dims[i] * view.strides[i];
  }
  return position;
}

TEST(StridedCopy, MatchesAPlainLoop) {
  constexpr size_t kWidths[] = {1, 2, 4, 4, 4, 8, 16};
  constexpr uint32_t kLongestByRank[] = {1, 400, 70, 12, 6, 4, 3, 2};
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const size_t width = kWidths[random() % 7];
    Dims dims(random() % 8);
    for (int64_t& size : dims) size = 1 + random() % kLongestByRank[dims.size()];
    const View from = RandomView(dims, true, random);
    const View to = RandomView(dims, false, random);

    std::vector<std::byte> source(from.extent * width);
    for (std::byte& byte : source) byte = static_cast<std::byte>(random());
    std::vector<std::byte> actual(to.extent * width);
    std::vector<std::byte> expected = actual;
    for (int64_t i = Shape(dims).num_elements(); i-- > 0;) {
      std::copy_n(&source[PositionIn(from, dims, i) * width], width,
                  &expected[PositionIn(to, dims, i) * width]);
    }
    StridedCopy(width, dims, &source[from.offset * width], from.strides, &actual[to.offset * width],
                to.strides);
    ASSERT_TRUE(actual == expected) << "trial " << trial;
  }
}

TEST(StridedCopy, BroadcastStridesRepeatAxesOfOneElement) {
  EXPECT_TRUE(BroadcastStrides({3, 1, 2}, 4) == Dims({0, 2, 0, 1}));
  EXPECT_TRUE(BroadcastStrides({1, 1, 2}, 1) == Dims({1}));
}

}  // namespace
}  // namespace tensorloom
