// Ops that turn Example and SequenceExample records into tensors. Their versions differ only in
// where they take the features' keys from.
#include <array>
#include <deque>

#include "ops/parsing/example_layout.h"
#include "ops/parsing/feature_values.h"
#include "ops/string/strings.h"
#include "proto/example.pb.h"

namespace tensorloom {
namespace {

using tensorflow::Feature;
using Keys = std::vector<std::string_view>;

// `rows` is the shape of what holds one feature each.
void SetShapes(ShapeContext& c, const FeatureLayout& layout, const Shape& rows, int num_splits) {
  const int64_t rank = rows.has_rank() ? rows.rank() + 1 : kUnknownDim;
  for (int i = 0; i < layout.num_sparse; ++i) {
    c.SetOutput(layout.sparse(0, i), {kUnknownDim, rank});
    c.SetOutput(layout.sparse(1, i), {kUnknownDim});
    c.SetOutput(layout.sparse(2, i), {rank});
  }
  for (int i = 0; i < layout.num_dense(); ++i) {
    c.SetOutput(layout.dense(i), rows.Concat(layout.dense_shapes[i]));
    if (layout.has_lengths) c.SetOutput(layout.lengths(i), c.input(0));
  }
  for (int i = 0; i < layout.num_ragged * (1 + num_splits); ++i) {
    c.SetOutput(layout.ragged(0, i), {kUnknownDim});
  }
}

void ParseShape(ShapeContext& c) {
  Shape batch = c.input(0);
  batch.RequireRankAtMost(1, "serialized");
  if (!c.op_name().ends_with("V2")) {
    batch = c.InputWithRank(0, c.op_name().starts_with("ParseSingle") ? 0 : 1);
  }
  const auto& layouts = c.State<ExampleLayout>();
  SetShapes(c, layouts.features, batch, 1);
  SetShapes(c, layouts.lists, batch.Concat({kUnknownDim}), 2);
}

class Parser {
 public:
  explicit Parser(KernelContext& c)
      : c_(c), layouts_(c.State<ExampleLayout>()), is_batch_(c.input(0).rank() == 1) {
    // An Example is a SequenceExample with no lists.
    for (const std::string_view bytes : StringsOf(c.input(0))) {
      TL_REQUIRE(records_.emplace_back().ParseFromArray(bytes.data(), std::ssize(bytes)), "Record ",
                 records_.size() - 1, " is not a serialized Example: ", Quoted(bytes));
    }
  }

  const FeatureLayout& features() const { return layouts_.features; }
  const FeatureLayout& lists() const { return layouts_.lists; }

  // The defaults of the dense features are the inputs from `first_default` on.
  void ParseFeatures(const Keys& sparse, const Keys& dense, const Keys& ragged, int first_default) {
    const FeatureLayout& layout = features();
    RequireKeys(layout, sparse, dense, ragged);
    const Dims no_lists{};
    for (int i = 0; i < layout.num_sparse; ++i) {
      SetSparse(layout, i, Find(sparse[i], layout.sparse(1, i)), no_lists);
    }
    for (int i = 0; i < layout.num_dense(); ++i) {
      const int output = layout.dense(i);
      SetBatch(output,
               Find(dense[i], output).ToDense(layout.dense_shapes[i], c_.input(first_default + i)));
    }
    for (int i = 0; i < layout.num_ragged; ++i) {
      const FeatureValues found = Find(ragged[i], layout.ragged(0, i));
      c_.SetOutput(layout.ragged(0, i), found.values());
      SetInts(layout.ragged(1, i), found.splits());
    }
  }

  // `optional` has the keys of the dense lists that a record may lack.
  void ParseLists(const Keys& sparse, const Keys& dense, const Keys& ragged, const Keys& optional) {
    const FeatureLayout& layout = lists();
    RequireKeys(layout, sparse, dense, ragged);
    Dims lists;
    for (int i = 0; i < layout.num_sparse; ++i) {
      SetSparse(layout, i, FindLists(sparse[i], layout.sparse(1, i), false, lists), lists);
    }
    for (int i = 0; i < layout.num_dense(); ++i) {
      const bool is_required = std::ranges::find(optional, dense[i]) == optional.end();
      const FeatureValues found = FindLists(dense[i], layout.dense(i), is_required, lists);
      SetDenseList(i, found, lists);
    }
    for (int i = 0; i < layout.num_ragged; ++i) {
      const FeatureValues found = FindLists(ragged[i], layout.ragged(0, i), false, lists);
      c_.SetOutput(layout.ragged(0, i), found.values());
      SetInts(layout.ragged(1, i), lists);
      SetInts(layout.ragged(2, i), found.splits());
    }
  }

 private:
  static void RequireKeys(const FeatureLayout& layout, const Keys& sparse, const Keys& dense,
                          const Keys& ragged) {
    TL_REQUIRE(std::ssize(sparse) == layout.num_sparse && std::ssize(dense) == layout.num_dense() &&
                   std::ssize(ragged) == layout.num_ragged,
               "Expected ", layout.num_sparse, " sparse, ", layout.num_dense(), " dense and ",
               layout.num_ragged, " ragged keys, but got ", sparse.size(), ", ", dense.size(),
               " and ", ragged.size());
  }

  FeatureValues Find(std::string_view key, int output) {
    found_.clear();
    const std::string name(key);
    for (const auto& record : records_) {
      const auto& features = record.context().feature();
      const auto at = features.find(name);
      found_.push_back(at == features.end() ? nullptr : &at->second);
    }
    return {key, c_.output_type(output), found_};
  }

  // Sets `lists` to where each record's features start.
  FeatureValues FindLists(std::string_view key, int output, bool is_required, Dims& lists) {
    found_.clear();
    lists = {0};
    const std::string name(key);
    for (const auto& record : records_) {
      const auto& all = record.feature_lists().feature_list();
      if (const auto at = all.find(name); at != all.end()) {
        for (const Feature& feature : at->second.feature()) found_.push_back(&feature);
      } else {
        TL_REQUIRE(!is_required, "The feature list ", Quoted(key), " is required, but record ",
                   lists.size() - 1, " lacks it");
      }
      lists.push_back(std::ssize(found_));
    }
    return {key, c_.output_type(output), found_};
  }

  // `lists` is empty unless the features come from lists.
  void SetSparse(const FeatureLayout& layout, int i, const FeatureValues& found,
                 const Dims& lists) {
    Dims shape;
    if (is_batch_) shape.push_back(std::ssize(records_));
    if (!lists.empty()) shape.push_back(LongestRow(lists));
    shape.push_back(LongestRow(found.splits()));
    auto* index = c_.Allocate(layout.sparse(0, i), {found.values().dim(0), std::ssize(shape)})
                      .mutable_data<int64_t>();
    for (size_t record = 0; record < records_.size(); ++record) {
      const auto first = lists.empty() ? record : static_cast<size_t>(lists[record]);
      const auto end = lists.empty() ? record + 1 : static_cast<size_t>(lists[record + 1]);
      for (size_t feature = first; feature < end; ++feature) {
        for (int64_t value = 0; value < found.count(feature); ++value) {
          if (is_batch_) *index++ = static_cast<int64_t>(record);
          if (!lists.empty()) *index++ = static_cast<int64_t>(feature - first);
          *index++ = value;
        }
      }
    }
    c_.SetOutput(layout.sparse(1, i), found.values());
    SetInts(layout.sparse(2, i), shape);
  }

  void SetDenseList(int i, const FeatureValues& found, Dims splits) {
    const Shape& shape = lists().dense_shapes[i];
    const DType dtype = found.values().dtype();
    const Tensor steps = found.ToDense(shape, Tensor(dtype, {0}));
    Tensor padded =
        Tensor::Zeros(dtype, Shape({std::ssize(records_), LongestRow(splits)}).Concat(shape));
    Dims lengths;
    for (size_t row = 1; row < splits.size(); ++row) {
      lengths.push_back(splits[row] - splits[row - 1]);
    }
    for (int64_t& split : splits) split *= shape.num_elements();
    CopyRows(steps, splits, padded);
    SetBatch(lists().dense(i), padded);
    if (lists().has_lengths) {
      SetBatch(lists().lengths(i), Tensor::IntVector(DType::kInt64, lengths));
    }
  }

  void SetBatch(int output, const Tensor& rows) {
    c_.SetOutput(output, is_batch_ ? rows : rows.Reshaped(rows.shape().Slice(1)));
  }

  void SetInts(int output, const Dims& values) {
    c_.SetOutput(output, Tensor::IntVector(c_.output_type(output), values));
  }

  KernelContext& c_;
  const ExampleLayout& layouts_;
  bool is_batch_;
  std::deque<tensorflow::SequenceExample> records_;
  // What the latest FeatureValues was made from.
  std::vector<const Feature*> found_;
};

// The strings in `count` inputs from `next` on, which moves past them.
Keys TakeKeys(const KernelContext& c, int& next, int count = 1) {
  Keys keys;
  for (; count > 0; --count) {
    for (const std::string_view key : StringsOf(c.input(next++))) keys.push_back(key);
  }
  return keys;
}

Keys KeysIn(const KernelContext& c, std::string_view attr) {
  const std::vector<std::string>& keys = c.attrs().GetStrings(attr);
  return {keys.begin(), keys.end()};
}

void ExampleKernel(KernelContext& c) {
  Parser parser(c);
  const bool is_v2 = c.op_name() == "ParseExampleV2";
  int next = 2;
  const Keys sparse = TakeKeys(c, next, is_v2 ? 1 : parser.features().num_sparse);
  const Keys dense = TakeKeys(c, next, is_v2 ? 1 : parser.features().num_dense());
  const Keys ragged = TakeKeys(c, next, is_v2 ? 1 : 0);
  parser.ParseFeatures(sparse, dense, ragged, next);
}

void SingleExampleKernel(KernelContext& c) {
  Parser(c).ParseFeatures(KeysIn(c, "sparse_keys"), KeysIn(c, "dense_keys"), {}, 1);
}

void FirstSequenceKernel(KernelContext& c) {
  Parser parser(c);
  parser.ParseFeatures(KeysIn(c, "context_sparse_keys"), KeysIn(c, "context_dense_keys"), {}, 2);
  parser.ParseLists(KeysIn(c, "feature_list_sparse_keys"), KeysIn(c, "feature_list_dense_keys"), {},
                    KeysIn(c, "feature_list_dense_missing_assumed_empty"));
}

void SequenceKernel(KernelContext& c) {
  Parser parser(c);
  int next = 2;
  std::array<Keys, 6> keys;
  for (Keys& some : keys) some = TakeKeys(c, next);
  const std::span<const bool> may_lack = c.input(next++).values<bool>();
  TL_REQUIRE(may_lack.size() == keys[4].size(),
             "feature_list_dense_missing_assumed_empty must have an element for each dense key");
  Keys optional;
  for (size_t i = 0; i < may_lack.size(); ++i) {
    if (may_lack[i]) optional.push_back(keys[4][i]);
  }
  parser.ParseFeatures(keys[0], keys[1], keys[2], next);
  parser.ParseLists(keys[3], keys[4], keys[5], optional);
}

void SingleSequenceKernel(KernelContext& c) {
  Parser parser(c);
  int next = 1;
  const Keys optional = TakeKeys(c, next);
  const Keys sparse = TakeKeys(c, next, parser.features().num_sparse);
  const Keys dense = TakeKeys(c, next, parser.features().num_dense());
  const Keys sparse_lists = TakeKeys(c, next, parser.lists().num_sparse);
  const Keys dense_lists = TakeKeys(c, next, parser.lists().num_dense());
  parser.ParseFeatures(sparse, dense, {}, next);
  parser.ParseLists(sparse_lists, dense_lists, {}, optional);
}

}  // namespace

void RegisterExampleOps(OpRegistry& registry) {
  AddStringOp(registry, "ParseExample", ParseShape, ExampleKernel);
  AddStringOp(registry, "ParseExampleV2", ParseShape, ExampleKernel);
  AddStringOp(registry, "ParseSingleExample", ParseShape, SingleExampleKernel);
  AddStringOp(registry, "ParseSequenceExample", ParseShape, FirstSequenceKernel);
  AddStringOp(registry, "ParseSequenceExampleV2", ParseShape, SequenceKernel);
  AddStringOp(registry, "ParseSingleSequenceExample", ParseShape, SingleSequenceKernel);
}

}  // namespace tensorloom
