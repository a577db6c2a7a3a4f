// Ops that give each empty row of a sparse or ragged tensor one default value. A ragged tensor's
// row ids are treated as coordinates of rank 1.
#include "autodiff/gradient.h"
#include "base/checked_math.h"
#include "compute/fill.h"
#include "ops/array/gather.h"
#include "ops/array/scatter.h"
#include "ops/sparse/sparse_tensor.h"

namespace tensorloom {
namespace {

void FillRowsShape(ShapeContext& c) {
  c.RequireScalar(3);
  if (c.op_name() == "SparseFillEmptyRows") {
    const int64_t rank = CheckSparseInput(c, 0).rank;
    TL_REQUIRE(rank != 0, "dense_shape must not be empty");
    c.SetOutput(0, {kUnknownDim, rank});
  } else {
    MergeShapes(c.InputWithRank(0, 1), c.input(1), "value_rowids and values");
    c.RequireScalar(2);
    c.SetOutput(0, {kUnknownDim});
  }
  const std::optional<Dims> dense_shape = c.IntValues(2);
  const int64_t rows = dense_shape ? (*dense_shape)[0] : kUnknownDim;
  TL_REQUIRE(!dense_shape || rows >= 0, "The number of rows, ", rows, ", must not be negative");
  c.SetOutput(1, {kUnknownDim});
  c.SetOutput(2, {rows});
  c.SetOutput(3, {c.input(1).dim(0)});
}

// A counting sort by row, in which an empty row counts as one.
void FillRowsKernel(KernelContext& c) {
  const Tensor& values = c.input(1);
  const int64_t rank = c.input(0).rank() == 2 ? c.input(0).dim(1) : 1;
  const Coordinates indices(c.input(0).Reshaped({values.dim(0), rank}));
  const std::span is_empty = c.Allocate(2).mutable_values<bool>();
  const int64_t rows = c.output_shape(2).dim(0);
  std::vector<uint32_t> next(is_empty.size());
  for (size_t i = 0; i < indices.count(); ++i) {
    TL_REQUIRE(InRange(indices[i][0], rows), "Value ", i, " is in row ", indices[i][0],
               ", which is not in [0, ", rows, ")");
    ++next[static_cast<size_t>(indices[i][0])];
  }
  int64_t total = 0;
  for (size_t row = 0; row < next.size(); ++row) {
    is_empty[row] = next[row] == 0;
    total += std::max(std::exchange(next[row], static_cast<uint32_t>(total)), uint32_t{1});
  }

  Tensor filled = Tensor::Zeros(DType::kInt64, c.output_shape(0).WithDim(0, total));
  for (size_t row = 0; row < next.size(); ++row) {
    filled.mutable_data<int64_t>()[next[row] * indices.rank()] = static_cast<int64_t>(row);
  }
  std::vector<uint32_t> places(indices.count());
  for (size_t i = 0; i < places.size(); ++i) places[i] = next[static_cast<size_t>(indices[i][0])]++;
  ScatterRows(ScatterMode::kUpdate, places, c.input(0), filled);
  c.SetOutput(0, std::move(filled));
  Tensor& output = c.Allocate(1, {total});
  FillElements(output.mutable_data(), output.size(), c.input(3).data(), output.element_size());
  ScatterRows(ScatterMode::kUpdate, places, values, output);
  std::copy(places.begin(), places.end(), c.Allocate(3).mutable_data<int64_t>());
}

void FillRowsGradient(GradientContext& c) {
  const Values gradients = EmitAll(StrCat(c.op_name(), "Grad"), {c.output(3), c.upstream(1)});
  c.Set(1, gradients[0]);
  c.Set(3, gradients[1]);
}

void FillRowsGradShape(ShapeContext& c) {
  c.InputWithRank(1, 1);
  c.SetOutput(0, c.InputWithRank(0, 1));
  c.SetOutput(1, {});
}

void FillRowsGradKernel(KernelContext& c) {
  const Tensor& gradient = c.input(1);
  const Tensor places = CheckIndices(c.input(0), gradient.dim(0));
  c.SetOutput(0, TakeRows(gradient, places.values<uint32_t>()));
  std::vector<uint32_t> defaults(gradient.size(), 0);
  for (const uint32_t place : places.values<uint32_t>()) defaults[place] = kSkippedRow;
  ScatterRows(ScatterMode::kAdd, defaults, gradient, c.AllocateZeros(1));
}

}  // namespace

void RegisterFillEmptyRowsOps(OpRegistry& registry) {
  for (const char* name : {"SparseFillEmptyRows", "RaggedFillEmptyRows"}) {
    registry.Add(name)
        .SetShape(FillRowsShape)
        .SetKernel(FillRowsKernel)
        .SetGradient(FillRowsGradient);
    registry.Add(StrCat(name, "Grad")).SetShape(FillRowsGradShape).SetKernel(FillRowsGradKernel);
  }
}

}  // namespace tensorloom
