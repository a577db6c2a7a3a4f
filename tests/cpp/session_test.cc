// Planning and execution: pruning, passes, buffer reuse, and stopping in mid-run.
#include "runtime/session.h"

#include <gtest/gtest.h>

#include "framework/kernel_context.h"
#include "graph/graph_def.h"
#include "proto/op_def.pb.h"
#include "runtime/execution.h"

namespace tensorloom {
namespace {

class SessionTest : public testing::Test {
 protected:
  Output Add(std::string_view op, const std::vector<Output>& inputs, Attrs attrs = {}) {
    return graph_->AddOperation(OpRegistry::Global().Get(op), inputs, std::move(attrs))->output(0);
  }
  Output Input() { return Add("Placeholder", {}, {{"dtype", DType::kInt32}}); }
  Output Constant(int32_t value) {
    return graph_->AddConstant(TensorAttr::Of(Tensor::Scalar(value)));
  }

  static int Count(const Callable& callable, std::string_view op) {
    const std::string plan =
        callable.DescribePlan(std::vector(callable.spec().feeds.size(), Tensor::Scalar(0)));
    const std::string call = StrCat("= ", op, "(");
    int count = 0;
    for (size_t at = plan.find(call); at != std::string::npos; at = plan.find(call, at + 1))
      ++count;
    return count;
  }
  static int64_t RunOn(const Callable& callable, const Dims& feeds) {
    std::vector<Tensor> tensors;
    for (const int64_t feed : feeds) tensors.push_back(Tensor::Scalar(static_cast<int32_t>(feed)));
    return callable.Run(std::move(tensors))[0].ToInt("result");
  }

  // Doubles `start` until it reaches `limit`, with first-generation control flow.
  Output DoublingLoop(Output start, Output limit) {
    const Output entered = Add("Enter", {start}, {{"frame_name", "loop"}});
    const Output bound = Add("Enter", {limit}, {{"frame_name", "loop"}, {"is_constant", true}});
    NodeSpec spec;
    spec.name = "merge";
    spec.inputs = {entered, {}};
    spec.bound = BoundOp::Bind(OpRegistry::Global().Get("Merge"), {}, DTypes(2, DType::kInt32));
    Operation* merge = graph_->AddNode(std::move(spec));
    const Output goes_on = Add("LoopCond", {Add("Less", {merge->output(0), bound})});
    Operation* choice = Add("Switch", {merge->output(0), goes_on}).op;
    const Output doubled = Add("AddV2", {choice->output(1), choice->output(1)});
    graph_->ConnectBackEdge(merge, 1, Add("NextIteration", {doubled}));
    return Add("Exit", {choice->output(0)});
  }

  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  Session session_{graph_};
};

TEST_F(SessionTest, CachesPlans) {
  const Output x = Input();
  const RunSpec spec{{x}, {Add("Square", {x})}, {}};
  EXPECT_EQ(session_.Prepare(spec), session_.Prepare(spec));
}

TEST_F(SessionTest, AFeedReplacesAnyTensor) {
  const Output square = Add("Square", {Input()});
  const Output two = Constant(2);
  const Output product = Add("Mul", {square, two});
  EXPECT_EQ(RunOn(*session_.Prepare({{square}, {product}, {}}), {5}), 10);
  EXPECT_EQ(RunOn(*session_.Prepare({{square, two}, {product}, {}}), {5, 3}), 15);
}

TEST_F(SessionTest, MergesOnlyCommutativeOpsWithSwappedInputs) {
  const Output a = Input();
  const Output b = Input();
  const Output sums = Add("Mul", {Add("AddV2", {a, b}), Add("AddV2", {b, a})});
  const Output differences = Add("Mul", {Add("Sub", {a, b}), Add("Sub", {b, a})});
  const auto callable = session_.Prepare({{a, b}, {Add("Mul", {sums, differences})}, {}});
  EXPECT_EQ(Count(*callable, "AddV2"), 1);
  EXPECT_EQ(Count(*callable, "Sub"), 2);
  EXPECT_EQ(RunOn(*callable, {5, 2}), -441);
}

TEST_F(SessionTest, FoldsConstants) {
  const auto callable = session_.Prepare({{}, {Add("Square", {Constant(7)})}, {}});
  EXPECT_EQ(Count(*callable, "Square"), 0);
  EXPECT_EQ(RunOn(*callable, {}), 49);
}

TEST_F(SessionTest, NeverMergesOrFoldsAStatefulOp) {
  tensorflow::OpDef def;
  def.set_name("CountRuns");
  def.set_is_stateful(true);
  def.add_output_arg()->set_name("count");
  def.mutable_output_arg(0)->set_type(tensorflow::DT_INT32);
  OpRegistry::Global().AddCustom(def.SerializeAsString()).SetKernel([](KernelContext& c) {
    static int32_t runs = 0;
    c.SetOutput(0, Tensor::Scalar(++runs));
  });
  const Output sum = Add("AddV2", {Add("CountRuns", {}), Add("CountRuns", {})});
  const auto callable = session_.Prepare({{}, {sum}, {}});
  EXPECT_EQ(RunOn(*callable, {}), 1 + 2);
  EXPECT_EQ(RunOn(*callable, {}), 3 + 4);
}

TEST_F(SessionTest, ReusesABufferThatNothingElseHolds) {
  const Output x = Input();
  const auto callable = session_.Prepare({{x}, {Add("Square", {Add("Square", {x})})}, {}});
  std::vector<Tensor> feeds = {Tensor::Scalar(3)};
  const std::byte* memory = feeds[0].data();
  const Tensor result = callable->Run(std::move(feeds))[0];
  EXPECT_EQ(result.data(), memory);
  EXPECT_EQ(result.ToInt("result"), 81);

  const Tensor kept = Tensor::Scalar(3);
  callable->Run({kept});
  EXPECT_EQ(kept.ToInt("kept"), 3);
}

TEST_F(SessionTest, StopsAndResumesInsideALoop) {
  const Output limit = Input();
  const auto callable = session_.Prepare({{limit}, {DoublingLoop(Constant(1), limit)}, {}});
  const auto execution = callable->Start({Tensor::Scalar(1000)});
  int pauses = 0;
  while (!execution->Resume(1)) ++pauses;
  EXPECT_GT(pauses, 50);
  EXPECT_EQ(execution->TakeResults()[0].ToInt("result"), 1024);
  EXPECT_EQ(RunOn(*callable, {0}), 1);
}

TEST_F(SessionTest, ALoopSurvivesExportAndImport) {
  DoublingLoop(Constant(3), Constant(50));
  const std::shared_ptr<Graph> copy = ImportGraph(EncodeGraphDef(*graph_));
  EXPECT_EQ(RunOn(*Session(copy).Prepare({{}, {copy->GetOutput("Exit")}, {}}), {}), 96);
}

TEST_F(SessionTest, RunsAChainDeeperThanAnyStack) {
  const Output x = Input();
  Output sum = x;
  constexpr int kLength = 20000;
  for (int i = 0; i < kLength; ++i) sum = Add("AddV2", {sum, x});
  EXPECT_EQ(RunOn(*session_.Prepare({{x}, {sum}, {}}), {1}), kLength + 1);
}

}  // namespace
}  // namespace tensorloom
