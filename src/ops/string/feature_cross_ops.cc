// Feature crosses: for each row, every way to take one value from each feature, joined or hashed.
#include "base/checked_math.h"
#include "ops/string/hashes.h"
#include "ops/string/strings.h"

namespace tensorloom {
namespace {

// A feature of any layout, as a ragged matrix of int64 or strings.
struct Feature {
  Tensor values;
  Dims splits;
  bool is_dense = false;

  int64_t num_rows() const { return std::ssize(splits) - 1; }
  bool has_strings() const { return values.dtype() == DType::kString; }
};

// As many row splits as a tensor could hold, all 0.
Dims BlankSplits(int64_t num_rows) {
  TL_REQUIRE(num_rows >= 0, "The batch size must not be negative, but is ", num_rows);
  const Tensor zeros = Tensor::Zeros(DType::kInt64, {CheckedAdd(num_rows, 1)});
  return zeros.ToInts();
}

Feature DenseFeature(const Tensor& matrix) {
  Dims splits = BlankSplits(matrix.shape().WithRank(2, "A dense input").dim(0));
  for (size_t i = 1; i < splits.size(); ++i) splits[i] = splits[i - 1] + matrix.dim(1);
  return {matrix, std::move(splits), true};
}

Feature SparseFeature(const Tensor& indices, const Tensor& values, const Tensor& shape) {
  TL_REQUIRE(values.rank() == 1 && indices.shape() == Shape({values.dim(0), 2}) &&
                 shape.shape() == Shape({2}),
             "A sparse input must be a matrix, but its indices, values and shape have shapes ",
             indices.shape(), ", ", values.shape(), " and ", shape.shape());
  const int64_t num_rows = *shape.data<int64_t>();
  Dims splits = BlankSplits(num_rows);
  int64_t previous = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const int64_t row = indices.data<int64_t>()[2 * i];
    TL_REQUIRE(row >= previous && row < num_rows, "Row ", row, " of sparse index ", i,
               " is out of order, or not in [0, ", num_rows, ")");
    ++splits[static_cast<size_t>(row) + 1];
    previous = row;
  }
  for (size_t i = 1; i < splits.size(); ++i) splits[i] += splits[i - 1];
  return {values, std::move(splits)};
}

Feature RaggedFeature(const Tensor& values, const Tensor& splits) {
  values.shape().WithRank(1, "ragged_values");
  splits.shape().WithRank(1, "ragged_row_splits");
  Feature feature{values, splits.ToInts()};
  RequireRowSplits(feature.splits, values.size());
  return feature;
}

// How the chosen values become one.
struct Combiner {
  std::string_view separator = "_X_";
  int64_t num_buckets = 0;
  // Absent for SparseCrossHashed, which starts from the first feature and hashes in its own way.
  std::optional<uint64_t> seed = 0;
  // Two keys, for SipHash.
  const int64_t* salt = nullptr;

  uint64_t HashOf(const Feature& feature, size_t index) const {
    std::string_view bytes;
    if (feature.has_strings()) {
      bytes = StringsOf(feature.values)[index];
    } else {
      const uint64_t& value = feature.values.data<uint64_t>()[index];
      if (seed || (feature.is_dense && salt == nullptr)) return value;
      // TensorFlow hashes only the low four bytes.
      bytes = {reinterpret_cast<const char*>(&value), sizeof(uint32_t)};
    }
    return salt != nullptr ? KeyedHash(salt[0], salt[1], bytes) : Fingerprint64(bytes);
  }

  uint64_t Hash(std::span<const Feature> features, std::span<const size_t> chosen) const {
    std::optional<uint64_t> hash = seed;
    for (size_t i = 0; i < features.size(); ++i) {
      const uint64_t next = HashOf(features[i], chosen[i]);
      hash = hash ? CombineFingerprints(*hash, next) : next;
    }
    return hash.value_or(0) % static_cast<uint64_t>(num_buckets > 0 ? num_buckets : INT64_MAX);
  }

  std::string Join(std::span<const Feature> features, std::span<const size_t> chosen) const {
    std::string joined;
    for (size_t i = 0; i < features.size(); ++i) {
      const Tensor& values = features[i].values;
      if (i > 0) joined += separator;
      joined += features[i].has_strings() ? StringsOf(values)[chosen[i]]
                                          : StrCat(values.data<int64_t>()[chosen[i]]);
    }
    return joined;
  }
};

Dims CrossSplits(std::span<const Feature> features) {
  Dims splits(features.empty() ? 1 : features[0].splits.size(), 0);
  for (const Feature& feature : features) {
    MergeDims(feature.num_rows(), std::ssize(splits) - 1, "The inputs' batch sizes");
  }
  for (size_t row = 1; row < splits.size(); ++row) {
    int64_t count = 1;
    for (const Feature& feature : features) {
      count = CheckedMul(count, feature.splits[row] - feature.splits[row - 1]);
    }
    splits[row] = CheckedAdd(splits[row - 1], count);
  }
  return splits;
}

// Sets an output to the crosses, in which the last feature varies fastest. Returns its row splits.
Dims Cross(KernelContext& c, int output_index, std::span<const Feature> features,
           const Combiner& combiner) {
  Dims splits = CrossSplits(features);
  Tensor& output = c.Allocate(output_index, {splits.back()});
  std::vector<size_t> chosen(features.size());
  for (size_t index = 0, row = 0; index < output.size(); ++index) {
    while (static_cast<size_t>(splits[row + 1]) <= index) ++row;
    size_t position = index - static_cast<size_t>(splits[row]);
    for (size_t i = features.size(); i-- > 0;) {
      const auto start = static_cast<size_t>(features[i].splits[row]);
      const size_t count = static_cast<size_t>(features[i].splits[row + 1]) - start;
      chosen[i] = start + position % count;
      position /= count;
    }
    if (output.dtype() == DType::kString) {
      output.SetString(index, combiner.Join(features, chosen));
    } else {
      output.mutable_data<uint64_t>()[index] = combiner.Hash(features, chosen);
    }
  }
  return splits;
}

int ListLength(const OpContext& c, std::string_view types) {
  return static_cast<int>(c.attrs().GetTypes(types).size());
}

Combiner CombinerFromAttrs(const Attrs& attrs) {
  return {.num_buckets = attrs.GetInt("num_buckets"), .seed = attrs.GetInt("hash_key")};
}

void SparseCrossShape(ShapeContext& c) {
  MergeDims(c.attrs().GetInt("N"), ListLength(c, "sparse_types"),
            "The numbers of sparse indices and values");
  c.SetOutput(0, {kUnknownDim, 2});
  c.SetOutput(1, {kUnknownDim});
  c.SetOutput(2, {2});
}

void CrossToSparse(KernelContext& c, const Combiner& combiner) {
  const int count = ListLength(c, "sparse_types");
  std::vector<Feature> features;
  for (int i = 0; i < count; ++i) {
    features.push_back(SparseFeature(c.input(i), c.input(count + i), c.input(2 * count + i)));
  }
  for (int i = 0; i < ListLength(c, "dense_types"); ++i) {
    features.push_back(DenseFeature(c.input(3 * count + i)));
  }
  const Dims splits = Cross(c, 1, features, combiner);
  auto* index = c.Allocate(0, {splits.back(), 2}).mutable_data<int64_t>();
  int64_t longest = 0;
  for (size_t row = 0; row + 1 < splits.size(); ++row) {
    const int64_t length = splits[row + 1] - splits[row];
    for (int64_t column = 0; column < length; ++column) {
      *index++ = static_cast<int64_t>(row);
      *index++ = column;
    }
    longest = std::max(longest, length);
  }
  c.SetOutput(2, Tensor::IntVector(DType::kInt64, Dims{std::ssize(splits) - 1, longest}));
}

void SparseCrossKernel(KernelContext& c) { CrossToSparse(c, CombinerFromAttrs(c.attrs())); }

void SparseCrossV2Kernel(KernelContext& c) {
  CrossToSparse(c, {.separator = c.inputs().back().scalar<std::string_view>("sep")});
}

void SparseCrossHashedKernel(KernelContext& c) {
  const auto options = c.inputs().last(3);
  TL_REQUIRE(options[2].size() == 2, "salt must have 2 elements, but has shape ",
             options[2].shape());
  const bool is_strong = options[1].scalar<bool>("strong_hash");
  CrossToSparse(c, {.num_buckets = options[0].ToInt("num_buckets"),
                    .seed = std::nullopt,
                    .salt = is_strong ? options[2].data<int64_t>() : nullptr});
}

void RaggedCrossShape(ShapeContext& c) {
  const std::string& order = c.attrs().GetString("input_order");
  const auto count = [&](char kind) { return std::count(order.begin(), order.end(), kind); };
  TL_REQUIRE(count('R') == ListLength(c, "ragged_values_types") &&
                 count('R') == ListLength(c, "ragged_splits_types") &&
                 count('S') == ListLength(c, "sparse_values_types") &&
                 count('S') == c.attrs().GetInt("Nsparse") &&
                 count('D') == ListLength(c, "dense_types") &&
                 count('R') + count('S') + count('D') == std::ssize(order),
             "input_order must have an R, S or D for each ragged, sparse or dense input, but is ",
             Quoted(order));
  c.SetOutput(0, {kUnknownDim});
  c.SetOutput(1, {kUnknownDim});
}

void RaggedCrossKernel(KernelContext& c) {
  const int num_ragged = ListLength(c, "ragged_values_types");
  const int num_sparse = ListLength(c, "sparse_values_types");
  int ragged = 0;
  int sparse = 2 * num_ragged;
  int dense = sparse + 3 * num_sparse;
  std::vector<Feature> features;
  for (const char kind : c.attrs().GetString("input_order")) {
    if (kind == 'R') {
      features.push_back(RaggedFeature(c.input(ragged), c.input(ragged + num_ragged)));
      ++ragged;
    } else if (kind == 'S') {
      features.push_back(SparseFeature(c.input(sparse), c.input(sparse + num_sparse),
                                       c.input(sparse + 2 * num_sparse)));
      ++sparse;
    } else {
      features.push_back(DenseFeature(c.input(dense++)));
    }
  }
  const Dims splits = Cross(c, 0, features, CombinerFromAttrs(c.attrs()));
  c.SetOutput(1, Tensor::IntVector(c.output_type(1), splits));
}

}  // namespace

void RegisterFeatureCrossOps(OpRegistry& registry) {
  AddStringOp(registry, "SparseCross", SparseCrossShape, SparseCrossKernel);
  AddStringOp(registry, "SparseCrossV2", SparseCrossShape, SparseCrossV2Kernel);
  AddStringOp(registry, "SparseCrossHashed", SparseCrossShape, SparseCrossHashedKernel);
  AddStringOp(registry, "RaggedCross", RaggedCrossShape, RaggedCrossKernel);
}

}  // namespace tensorloom
