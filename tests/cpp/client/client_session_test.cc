// Feeds, fetches, targets and errors of ClientSession.
#include "client/client_testing.h"

namespace tensorloom {
namespace {

class ClientSessionTest : public ClientTest {
 protected:
  ClientSession session_{root_};
  const ops::Placeholder ids_{root_.WithOpName("ids"), DType::kInt32};
  const ops::Gather picked_{root_, {10, 20, 30}, ids_};
  std::vector<Tensor> outputs_;
};

TEST_F(ClientSessionTest, FeedsAndFetches) {
  ASSERT_EQ(session_.Run({{ids_, {2, 0}}}, {picked_, ids_}, &outputs_).ToString(), "OK");
  ASSERT_EQ(outputs_.size(), 2);
  EXPECT_TRUE(Holds(outputs_[0], {30, 10}));
  EXPECT_TRUE(Holds(outputs_[1], {2, 0}));
}

TEST_F(ClientSessionTest, FeedsATensorInMidGraph) {
  const ops::Identity copy(root_, picked_);
  ASSERT_EQ(session_.Run({{picked_, 7}}, {copy}, &outputs_).ToString(), "OK");
  EXPECT_TRUE(Holds(outputs_[0], 7));
}

TEST_F(ClientSessionTest, RunsTargets) {
  const ops::NoOp after(root_.WithControlDependencies(picked_));
  EXPECT_EQ(session_.Run({{ids_, 0}}, {}, {after}, nullptr).ToString(), "OK");
  EXPECT_THAT(session_.Run({}, {}, {after}, nullptr), IsInvalid("ids"));
}

TEST_F(ClientSessionTest, AFailedRunChangesNothing) {
  ASSERT_EQ(session_.Run({{ids_, 1}}, {picked_}, &outputs_).ToString(), "OK");
  EXPECT_THAT(session_.Run({{ids_, {3}}}, {picked_}, &outputs_),
              IsInvalid("indices[0] = 3 is not in [0, 3)"));
  EXPECT_TRUE(Holds(outputs_[0], 20));
  EXPECT_TRUE(root_.ok());
  EXPECT_EQ(session_.Run({{ids_, 1}}, {picked_}, &outputs_).ToString(), "OK");
}

TEST_F(ClientSessionTest, RefusesBadFeedsAndFetches) {
  EXPECT_THAT(session_.Run({{ids_, 1.5f}}, {picked_}, &outputs_), IsInvalid("float32"));
  EXPECT_THAT(session_.Run({{ids_, {1, 1.5f}}}, {picked_}, &outputs_), IsInvalid("one dtype"));
  EXPECT_THAT(session_.Run({Output()}, &outputs_), IsInvalid("A fetch is null"));
  const Scope other = Scope::NewRootScope();
  EXPECT_THAT(session_.Run({ops::Const(other.WithOpName("foreign"), 1)}, &outputs_),
              IsInvalid("foreign"));
}

TEST_F(ClientSessionTest, ReportsTheScopesError) {
  const ops::Gather bad(root_, {1, 2}, 0.5f);
  EXPECT_EQ(session_.Run({bad}, &outputs_).ToString(), root_.status().ToString());
  EXPECT_FALSE(root_.ok());
}

}  // namespace
}  // namespace tensorloom
