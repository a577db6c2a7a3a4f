#include "ops/math/elementwise.h"

#include <unordered_map>

#include "compute/broadcast.h"
#include "ops/math/elementwise_gpu.h"

namespace tensorloom {
namespace {

std::unordered_map<std::string_view, RowTable>& RowsByOp() {
  static std::unordered_map<std::string_view, RowTable> tables;
  return tables;
}

RowTable RowsOf(std::string_view op) {
  const auto found = RowsByOp().find(op);
  return found == RowsByOp().end() ? RowTable() : found->second;
}

RowFunction Find(RowTable rows, DType dtype) {
  for (const TypedRow& row : rows) {
    if (row.dtype == dtype) return row.function;
  }
  return nullptr;
}

// A bound op's dtype is fixed, so its row function is looked up once.
struct ChosenRow {
  explicit ChosenRow(const Attrs& /*attrs*/) {}
  RowFunction function = nullptr;
};

Tensor& AllocateOverAnyInput(KernelContext& c) {
  if (c.num_inputs() == 1) return c.AllocateOver(0, {0});
  return c.num_inputs() == 2 ? c.AllocateOver(0, {0, 1}) : c.AllocateOver(0, {0, 1, 2});
}

}  // namespace

RowFunction RowFor(RowTable rows, DType dtype) {
  const RowFunction row = Find(rows, dtype);
  if (row == nullptr) FailWithoutKernel(dtype);
  return row;
}

RowFunction FindRow(std::string_view op, DType dtype) { return Find(RowsOf(op), dtype); }

RowFunction GetRow(std::string_view op, DType dtype) { return RowFor(RowsOf(op), dtype); }

void RunRows(KernelContext& c, RowFunction row, std::initializer_list<const Tensor*> inputs) {
  BroadcastRows(row, inputs, AllocateOverAnyInput(c));
}

void ElementwiseKernel(KernelContext& c) {
  RowFunction& row = c.State<ChosenRow>().function;
  if (row == nullptr) row = GetRow(c.op_name(), c.input(0).dtype());
  const Tensor* inputs[kMaxRowInputs];
  size_t count = 0;
  for (const Tensor& input : c.inputs()) inputs[count++] = &input;
  BroadcastRows(row, std::span(inputs, count), AllocateOverAnyInput(c));
}

OpEntry& AddElementwise(OpRegistry& registry, const char* name, ShapeFunction shape,
                        RowTable rows) {
  RowsByOp()[name] = rows;
  return registry.Add(name)
      .SetShape(shape)
      .SetKernel(ElementwiseKernel, Widen::kAll)
      .SetGpu(kGpuElementwise);
}

}  // namespace tensorloom
