// Names, control dependencies, devices and errors, as scopes pass them on.
#include "client/client_testing.h"
#include "graph/graph_def.h"
#include "proto/graph.pb.h"

namespace tensorloom {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ClientScope = ClientTest;

TEST_F(ClientScope, NamesAreUnique) {
  EXPECT_EQ(ops::NoOp(root_).node()->name(), "NoOp");
  EXPECT_EQ(ops::NoOp(root_).node()->name(), "NoOp_1");
  const Scope named = root_.WithOpName("x");
  EXPECT_EQ(ops::Const(named, 1).name(), "x:0");
  EXPECT_EQ(ops::NoOp(named).node()->name(), "x_1");
}

TEST_F(ClientScope, SubScopesNest) {
  const Scope layer = root_.WithOpName("unused").NewSubScope("layer");
  EXPECT_EQ(ops::NoOp(layer).node()->name(), "layer/NoOp");
  EXPECT_EQ(ops::NoOp(layer.NewSubScope("in").WithOpName("x")).node()->name(), "layer/in/x");
  EXPECT_EQ(ops::NoOp(layer.NewSubScope("")).node()->name(), "layer/NoOp_1");
  EXPECT_EQ(ops::NoOp(root_.NewSubScope("layer")).node()->name(), "layer_1/NoOp");
  EXPECT_EQ(ops::NoOp(root_).node()->name(), "NoOp");
}

TEST_F(ClientScope, ValuesBecomeConstantsNamedAfterTheirArgument) {
  const ops::Gather rows(root_.NewSubScope("a").WithOpName("rows"), {1, 2}, 0);
  EXPECT_EQ(rows.node()->name(), "a/rows");
  EXPECT_EQ(rows.node()->inputs()[0].name(), "a/rows/params:0");
  EXPECT_EQ(rows.node()->inputs()[1].name(), "a/rows/indices:0");
}

TEST_F(ClientScope, ControlDependenciesAccumulate) {
  const ops::NoOp first(root_);
  const ops::Identity second(root_, 1);
  const Scope both = root_.WithControlDependencies({first})
                         .WithControlDependencies(second)
                         .WithControlDependencies({first.operation});
  EXPECT_THAT(ops::NoOp(both).node()->control_inputs(), ElementsAre(first.node(), second.node()));
  EXPECT_THAT(ops::NoOp(both.WithNoControlDependencies()).node()->control_inputs(), IsEmpty());
  EXPECT_THAT(ops::NoOp(root_).node()->control_inputs(), IsEmpty());
}

TEST_F(ClientScope, DeviceIsInherited) {
  const Scope placed = root_.WithDevice("/device:CPU:0").NewSubScope("a");
  EXPECT_EQ(ops::NoOp(placed).node()->device(), "/device:CPU:0");
  EXPECT_EQ(ops::NoOp(root_).node()->device(), "");
}

TEST_F(ClientScope, TheFirstErrorIsSharedAndStopsTheBuilding) {
  const ops::Gather bad(root_.NewSubScope("a"), {1, 2}, 0.5f);
  EXPECT_EQ(bad.node(), nullptr);
  EXPECT_FALSE(bad.output);
  EXPECT_THAT(root_.status(), IsInvalid("float32"));

  const int size = root_.graph()->num_operations();
  EXPECT_EQ(ops::Identity(root_.WithControlDependencies(bad), bad).node(), nullptr);
  root_.UpdateStatus(Status(Code::kInternal, "later"));
  EXPECT_EQ(root_.graph()->num_operations(), size);
  tensorflow::GraphDef def;
  EXPECT_THAT(root_.ToGraphDef(&def), IsInvalid("float32"));
}

TEST_F(ClientScope, RefusesAnInvalidName) {
  const Scope child = root_.NewSubScope("a:b");
  EXPECT_THAT(child.status(), IsInvalid("a:b"));
}

TEST_F(ClientScope, RefusesANullOutput) {
  const ops::Identity copy(root_, Output());
  EXPECT_THAT(root_.status(), IsInvalid("'input' is a null Output"));
}

TEST_F(ClientScope, RefusesNodesOfAnotherGraph) {
  const Output foreign = ops::Const(root_.WithOpName("foreign"), 1);
  const Scope as_input = Scope::NewRootScope();
  const ops::Identity copy(as_input, foreign);
  EXPECT_THAT(as_input.status(), IsInvalid("foreign"));
  EXPECT_THAT(Scope::NewRootScope().WithControlDependencies(foreign).status(),
              IsInvalid("foreign"));
}

TEST_F(ClientScope, ExportsAGraphDefThatImportsAgain) {
  const ops::Gather rows(root_.WithOpName("rows"), {{1, 2}, {3, 4}}, {1});
  tensorflow::GraphDef def;
  def.add_node()->set_name("stale");
  ASSERT_EQ(root_.ToGraphDef(&def).ToString(), "OK");
  ASSERT_EQ(def.node_size(), 3);
  EXPECT_THAT(def.node(2).input(), ElementsAre("rows/params", "rows/indices"));
  EXPECT_EQ(ImportGraph(def.SerializeAsString())->GetOutput("rows").shape(), Shape({1, 2}));
}

}  // namespace
}  // namespace tensorloom
