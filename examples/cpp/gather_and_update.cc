// Builds a graph that looks up rows of a table and overwrites their last column, then runs it.
#include <cstdio>
#include <vector>

#include "client/client_session.h"
#include "client/ops.h"

namespace tl = tensorloom;
namespace ops = tensorloom::ops;

namespace {

void PrintMatrix(const tl::Operation& source, const tl::Tensor& matrix) {
  std::printf("%s:\n", source.name().c_str());
  int64_t printed = 0;
  for (const float value : matrix.values<float>()) {
    std::printf("%4g%s", value, ++printed % matrix.dim(1) == 0 ? "\n" : "");
  }
}

}  // namespace

int main() {
  const tl::Scope root = tl::Scope::NewRootScope();
  const tl::Output table = ops::Const<float>(root, {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}});
  const ops::Placeholder ids(root, tl::DType::kInt32, ops::Placeholder::Shape({-1}));
  const ops::Gather rows(root.WithOpName("rows"), table, ids, ops::Gather::ValidateIndices(true));

  // rows[:, -1] = 0
  using Update = ops::TensorStridedSliceUpdate;
  const Update updated(root.WithOpName("updated"), rows, {0, -1}, {0, 0}, {1, 1}, 0.0f,
                       Update::BeginMask(0b01).EndMask(0b01).ShrinkAxisMask(0b10));

  // A mistake in building the graph would be reported here too.
  tl::ClientSession session(root);
  std::vector<tl::Tensor> outputs;
  const tl::Status status = session.Run({{ids, {2, 0}}}, {rows, updated}, &outputs);
  if (!status.ok()) {
    std::fprintf(stderr, "%s\n", status.ToString().c_str());
    return 1;
  }
  PrintMatrix(*rows.node(), outputs[0]);
  PrintMatrix(*updated.node(), outputs[1]);
  return 0;
}
