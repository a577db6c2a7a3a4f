#include "ops/parsing/example_layout.h"

namespace tensorloom {
namespace {

int CountTypes(const Attrs& attrs, std::string_view name) {
  return attrs.Has(name) ? static_cast<int>(attrs.GetTypes(name).size()) : 0;
}

void RequireCount(const Attrs& attrs, std::initializer_list<const char*> names, int count) {
  for (const char* name : names) {
    TL_REQUIRE(attrs.GetIntOr(name, count) == count, name, " must be ", count,
               ", the number of types");
  }
}

FeatureLayout Read(const Attrs& attrs, std::string_view prefix, std::string_view dense_types) {
  FeatureLayout layout;
  layout.num_sparse = CountTypes(attrs, StrCat(prefix, "sparse_types"));
  layout.num_ragged = CountTypes(attrs, StrCat(prefix, "ragged_value_types"));
  layout.dense_shapes = attrs.GetShapes(StrCat(prefix, "dense_shapes"));
  TL_REQUIRE(CountTypes(attrs, StrCat(prefix, "ragged_split_types")) == layout.num_ragged, prefix,
             "ragged_split_types must have ", layout.num_ragged, " types");
  TL_REQUIRE(CountTypes(attrs, dense_types) == layout.num_dense(), prefix,
             "dense_shapes must have a shape for each dense feature");
  for (const Shape& shape : layout.dense_shapes) {
    TL_REQUIRE(shape.has_rank() && (shape.is_scalar() || shape.Slice(1).is_known()),
               "Only a feature's first dimension may be unknown, but its shape is ", shape);
  }
  return layout;
}

}  // namespace

ExampleLayout::ExampleLayout(const Attrs& attrs) {
  const bool has_lists = attrs.Has("Tcontext_dense");
  features = has_lists ? Read(attrs, "context_", "Tcontext_dense") : Read(attrs, "", "Tdense");
  RequireCount(attrs, {"Nsparse", "num_sparse", "Ncontext_sparse"}, features.num_sparse);
  RequireCount(attrs, {"Ndense", "Ncontext_dense"}, features.num_dense());
  if (!has_lists) return;
  lists = Read(attrs, "feature_list_", "feature_list_dense_types");
  lists.first = features.ragged(2, 0);
  // All versions but ParseSingleSequenceExample.
  lists.has_lengths =
      attrs.Has("feature_list_ragged_value_types") || attrs.Has("feature_list_dense_keys");
  RequireCount(attrs, {"Nfeature_list_sparse"}, lists.num_sparse);
  RequireCount(attrs, {"Nfeature_list_dense"}, lists.num_dense());
  for (const Shape& shape : lists.dense_shapes) {
    TL_REQUIRE(shape.is_known(), "A feature list's shape must be known, but is ", shape);
  }
}

}  // namespace tensorloom
