// Values written in place, and ops::Const.
#include "client/client_testing.h"

namespace tensorloom {
namespace {

using ::testing::ElementsAre;
using Initializer = Input::Initializer;
using ClientInput = ClientTest;

TEST_F(ClientInput, ScalarsKeepTheirCppType) {
  EXPECT_EQ(Initializer(1).tensor().scalar<int32_t>("x"), 1);
  EXPECT_EQ(Initializer(-2L).tensor().scalar<int64_t>("x"), -2);
  EXPECT_EQ(Initializer(1LL << 40).tensor().scalar<int64_t>("x"), int64_t{1} << 40);
  EXPECT_EQ(Initializer(~0ULL).tensor().scalar<uint64_t>("x"), UINT64_MAX);
  EXPECT_EQ(Initializer(0.5f).tensor().scalar<float>("x"), 0.5f);
  EXPECT_EQ(Initializer(0.1).tensor().scalar<double>("x"), 0.1);
  EXPECT_EQ(Initializer(Complex64(1, 2)).tensor().scalar<Complex64>("x"), Complex64(1, 2));
  EXPECT_TRUE(Initializer(true).tensor().scalar<bool>("x"));
  EXPECT_TRUE(Initializer(1).tensor().shape().is_scalar());
}

TEST_F(ClientInput, NestedListsGiveTheShape) {
  const Tensor matrix = Evaluate(ops::Const(root_, {{1, 2, 3}, {4, 5, 6}}));
  EXPECT_EQ(matrix.shape(), Shape({2, 3}));
  EXPECT_THAT(matrix.values<int32_t>(), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ(ops::Const(root_, {1}).shape(), Shape({1}));
  EXPECT_EQ(ops::Const(root_, {{1, 2}}).shape(), Shape({1, 2}));
  EXPECT_EQ(ops::Const(root_, {{{1}}, {{2}}}).shape(), Shape({2, 1, 1}));
  EXPECT_EQ(ops::Const(root_, {}).shape(), Shape({0}));
  EXPECT_EQ(ops::Identity(root_, {{1}, {2}}).output.shape(), Shape({2, 1}));
}

TEST_F(ClientInput, StringsOutliveTheirSource) {
  const Output words = ops::Const(root_, {"a", std::string(40, 'b')});
  const Tensor value = Evaluate(words);
  EXPECT_THAT(value.values<std::string_view>(), ElementsAre("a", std::string(40, 'b')));
}

TEST_F(ClientInput, ConstTakesAShapeOrAType) {
  EXPECT_TRUE(Holds(Evaluate(ops::Const(root_, {1, 2, 3, 4}, {2, 2})), {{1, 2}, {3, 4}}));
  EXPECT_TRUE(Holds(Evaluate(ops::Const(root_, 0.5f, {3})), {0.5f, 0.5f, 0.5f}));
  EXPECT_TRUE(Holds(Evaluate(ops::Const<double>(root_, {1, 2})), {1.0, 2.0}));
}

TEST_F(ClientInput, ATensorIsAnInput) {
  const Tensor zeros = Tensor::Zeros(DType::kFloat32, {2});
  EXPECT_TRUE(Holds(Evaluate(ops::Identity(root_, zeros)), {0.0f, 0.0f}));
}

TEST_F(ClientInput, MistakesAreKeptUntilUse) {
  EXPECT_THAT(Initializer({{1, 2}, {3}}).status(), IsInvalid("[2] and [1]"));
  EXPECT_THAT(Initializer({{1, 2.0f}}).status(), IsInvalid("int32 and float32"));
  EXPECT_THAT(Initializer({1, 2, 3}, {2, 2}).status(), IsInvalid("needs 4 values, but got 3"));
  EXPECT_FALSE(Initializer(1, {-1}).status().ok());
  EXPECT_THAT(Initializer(Tensor()).status(), IsInvalid("holds no value"));

  const ops::Identity ragged(root_.WithOpName("ragged"), {{1, 2}, {3}});
  EXPECT_THAT(root_.status(), IsInvalid("[2] and [1]"));
  EXPECT_THAT(root_.status(), IsInvalid("ragged"));
}

}  // namespace
}  // namespace tensorloom
