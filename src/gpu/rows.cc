#include "gpu/rows.h"

#include <bit>

#include "gpu/terms.h"

namespace tensorloom::gpu {
namespace {

// Each takes 2 KB of workgroup memory.
constexpr int kMaxReductions = 6;

}  // namespace

bool ShortensRows(std::string_view op) { return op == "Sum" || op == "Mean" || op == "Max"; }

int ReductionsIn(std::string_view op) {
  if (op == "Softmax" || op == "LogSoftmax") return 2;
  return ShortensRows(op) ? 1 : 0;
}

RowDispatch::RowDispatch(const Tree& tree, const Shape& shape, Tensor* result,
                         const Summary& summary) {
  int reductions = 0;
  for (const Term& term : tree.terms) reductions += ReductionsIn(term.op);
  const BoundTerms bound(tree.terms, tree.operands, shape,
                         reductions > 0 && shape.dim(-1) % 4 != 0 ? 1 : WidthFor(tree.dtype()));
  // With nothing to share, each lane has a row of its own.
  const int64_t columns = reductions > 0 ? shape.dim(-1) : bound.width();
  const int64_t rows = shape.num_elements() / columns;
  const int64_t steps = columns / bound.width();
  const int64_t team_size = std::bit_ceil(static_cast<uint32_t>(std::min(steps, kWorkgroupSize)));
  command_ = Command(RowsCommand{.tree = bound.fields(),
                                 .result = {&result, result != nullptr ? 1U : 0U},
                                 .summary = {&summary.target, summary.target != nullptr ? 1U : 0U},
                                 .summarized = summary.values,
                                 .summary_stride = summary.stride,
                                 .summary_length = summary.length,
                                 .team_size = team_size,
                                 .is_short = steps <= team_size,
                                 .rows = rows,
                                 .columns = columns});
  count_ = DivideRoundingUp(rows * team_size, kWorkgroupSize);
  fits_ = command_.fits() && reductions <= kMaxReductions;
}

}  // namespace tensorloom::gpu
