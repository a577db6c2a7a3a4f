#include "ops/ragged/row_splits.h"

namespace tensorloom {

Dims CheckRowSplits(const Tensor& splits) {
  Dims offsets = splits.ToInts();
  TL_REQUIRE(splits.rank() == 1 && !offsets.empty() && offsets[0] == 0,
             "Row splits must be a vector that starts with 0");
  for (size_t i = 1; i < offsets.size(); ++i) {
    TL_REQUIRE(offsets[i - 1] <= offsets[i], "Row splits must not decrease, but splits[", i,
               "] = ", offsets[i], " follows ", offsets[i - 1]);
  }
  return offsets;
}

std::vector<Dims> CheckNestedSplits(std::span<const Tensor> levels, const Tensor& values) {
  std::vector<Dims> nested;
  for (const Tensor& level : levels) nested.push_back(CheckRowSplits(level));
  for (size_t i = 0; i < nested.size(); ++i) {
    const int64_t rows = i + 1 < nested.size() ? levels[i + 1].dim(0) - 1 : values.dim(0);
    TL_REQUIRE(nested[i].back() == rows, "The row splits of level ", i, " end at ",
               nested[i].back(), ", but there are ", rows, " rows to split");
  }
  return nested;
}

}  // namespace tensorloom
