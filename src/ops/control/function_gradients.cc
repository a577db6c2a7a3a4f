#include "ops/control/function_gradients.h"

namespace tensorloom {

std::vector<OpRecord> RecordsOf(const FunctionBuilder& function) {
  Graph& graph = function.graph();
  std::vector<OpRecord> records;
  records.reserve(graph.num_operations());
  for (int id = 0; id < graph.num_operations(); ++id) {
    records.push_back(RecordOf(*graph.operation(id)));
  }
  return records;
}

TensorInfo InfoWithFiller(const Value& value) {
  TensorInfo info;
  info.dtype = value.dtype();
  info.shape = value.rank() > 0 ? value.shape().WithDim(0, kUnknownDim) : value.shape();
  info.handle = value.output().info().handle;
  return info;
}

Value Filler(const TensorInfo& like) {
  // TensorFlow cannot make zeros like a variant that holds nothing.
  Value filler = like.dtype == DType::kVariant
                     ? Emit("OptionalNone", {})
                     : Emit("FakeParam", {}, {{"dtype", like.dtype}, {"shape", like.shape}});
  CurrentGraph()->SetHandleInfo(filler.output(), like.handle);
  return filler;
}

Output WithShapeOf(const Value& value, const Value& passed) {
  if (value.shape() == passed.shape()) return passed.output();
  return Emit("EnsureShape", {passed}, {{"shape", value.shape()}}).output();
}

Output CopyOfConstant(Output value, Graph& graph) {
  if (value.op->type() != "Const") return {};
  return graph.AddConstant(value.op->attrs().GetTensor("value"));
}

Value DenseShapeOf(const Value& source) {
  return source.dtype() == DType::kResource ? VariableShapeOf(source) : ShapeOf(source);
}

Values NoRowsOf(const Value& source) {
  const DType dtype =
      source.dtype() == DType::kResource ? HandleInfoOf(source).dtype : source.dtype();
  const Value row_shape = Emit("Slice", {DenseShapeOf(source), IntVector({1}), IntVector({-1})});
  return {Emit("Fill", {ConcatVectors({IntVector({0}), row_shape}), Tensor::Zeros(dtype, {})}),
          Tensor::Zeros(DType::kInt64, {0})};
}

Values RowsOf(const IndexedSlices& slices) {
  return {slices.values(), CastTo(slices.indices(), DType::kInt64)};
}

}  // namespace tensorloom
