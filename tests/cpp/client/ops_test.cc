// The generated classes: each kind of input, output and attribute.
#include "client/client_testing.h"

namespace tensorloom {
namespace {

using ClientOps = ClientTest;
using Update = ops::TensorStridedSliceUpdate;

TEST_F(ClientOps, GatherExposesItsNodeAndOutput) {
  const ops::Gather rows(root_, {{1, 2}, {3, 4}}, {1, 1}, ops::Gather::ValidateIndices(false));
  EXPECT_EQ(rows.node(), rows.operation);
  EXPECT_EQ(rows.node()->type(), ops::Gather::kOpName);
  EXPECT_FALSE(rows.node()->attrs().GetBool("validate_indices"));
  EXPECT_EQ(rows.output, rows.operation->output(0));
  const Input input = rows;
  EXPECT_EQ(input.output(), rows.output);
  EXPECT_TRUE(Holds(Evaluate(rows), {{3, 4}, {3, 4}}));
}

TEST_F(ClientOps, AttrsStartAtTheSignaturesDefaults) {
  EXPECT_TRUE(ops::Gather::Attrs().validate_indices_);
  EXPECT_FALSE(ops::Placeholder::Attrs().shape_.has_rank());
  EXPECT_EQ(ops::Shape::Attrs().out_type_, DType::kInt32);
  EXPECT_EQ(ops::Conv2D::Attrs().data_format_, "NHWC");
  EXPECT_EQ(ops::Conv2D::Attrs().dilations_, Dims({1, 1, 1, 1}));
}

TEST_F(ClientOps, SettersChainAndLeaveTheOriginal) {
  const Update::Attrs first = Update::BeginMask(1);
  const Update::Attrs all = first.EndMask(2).EllipsisMask(4).NewAxisMask(8).ShrinkAxisMask(16);
  EXPECT_EQ(first.end_mask_, 0);
  EXPECT_EQ(all.begin_mask_, 1);
  EXPECT_EQ(all.end_mask_, 2);
  EXPECT_EQ(all.ellipsis_mask_, 4);
  EXPECT_EQ(all.new_axis_mask_, 8);
  EXPECT_EQ(all.shrink_axis_mask_, 16);
  EXPECT_STREQ(Update::kOpName, "TensorStridedSliceUpdate");
}

TEST_F(ClientOps, SliceUpdateAppliesItsMasks) {
  const Output x = ops::Const(root_, {{1, 2}, {3, 4}});
  // x[..., newaxis, 0] = [[7], [8]]
  const Update column(root_, x, {0, 0, 0}, {0, 0, 1}, {1, 1, 1}, {{7}, {8}},
                      Update::EllipsisMask(1).NewAxisMask(2).ShrinkAxisMask(4));
  // x[::-1] = x
  const Update flipped(root_, x, {0}, {0}, {-1}, x, Update::BeginMask(1).EndMask(1));
  EXPECT_TRUE(Holds(Evaluate(column), {{7, 2}, {8, 4}}));
  EXPECT_TRUE(Holds(Evaluate(flipped), {{3, 4}, {1, 2}}));
}

TEST_F(ClientOps, RequiredAttributesFollowTheInputs) {
  const ops::Conv2D sums(root_, ops::Const(root_, {1.0f, 2.0f, 3.0f}, {1, 1, 3, 1}),
                         ops::Const(root_, 1.0f, {1, 2, 1, 1}), {1, 1, 1, 1}, "VALID");
  EXPECT_TRUE(Holds(Evaluate(sums), Input::Initializer({3.0f, 5.0f}, {1, 1, 2, 1})));
  EXPECT_TRUE(Holds(Evaluate(ops::Cast(root_, {1, 2}, DType::kFloat64)), {1.0, 2.0}));
}

TEST_F(ClientOps, ListsGoInAndComeOut) {
  const ops::Split halves(root_, 0, {1, 2, 3, 4}, 2);
  ASSERT_EQ(halves.output.size(), 2);
  EXPECT_FALSE(halves[2]);
  EXPECT_TRUE(Holds(Evaluate(ops::Pack(root_, halves)), {{1, 2}, {3, 4}}));
  EXPECT_TRUE(
      Holds(Evaluate(ops::ConcatV2(root_, {halves[1], {9}, halves[0]}, 0)), {3, 4, 9, 1, 2}));

  const ops::IdentityN mixed(root_, {1, "text"});
  EXPECT_TRUE(Holds(Evaluate(mixed[1]), "text"));
}

}  // namespace
}  // namespace tensorloom
