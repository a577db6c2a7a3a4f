#include "ops/lookup/dense_table.h"

#include <bit>

#include "ops/array/gather.h"
#include "ops/string/hashes.h"

namespace tensorloom {

DenseTable::DenseTable(Tensor empty_key, Tensor deleted_key, DType value_type, Shape value_shape)
    : LookupTable(empty_key.dtype(), value_type, std::move(value_shape), true),
      empty_key_(std::move(empty_key)),
      deleted_key_(std::move(deleted_key)) {
  if (empty_key_.rank() != 0 || deleted_key_.rank() != 0) {
    Fail(Code::kUnimplemented, "A table's keys must be scalars, not of shape ", empty_key_.shape());
  }
}

bool DenseTable::IsMarker(std::string_view key) const {
  return key == ElementBytes(empty_key_, 0) || key == ElementBytes(deleted_key_, 0);
}

void DenseTable::CheckKeys(const Tensor& keys) const {
  LookupTable::CheckKeys(keys);
  for (size_t i = 0; i < keys.size(); ++i) {
    TL_REQUIRE(!IsMarker(ElementBytes(keys, i)), "Key ", i,
               " is the table's empty_key or deleted_key");
  }
}

void DenseTable::Import(const Tensor& keys, const Tensor& values) {
  RequireTypes(keys.dtype(), values.dtype());
  const Shape buckets = {static_cast<int64_t>(keys.size())};
  const Shape expected = buckets.Concat(value_shape());
  TL_REQUIRE(values.shape().num_elements() == expected.num_elements(),
             "The values must have shape ", expected, ", but have ", values.shape());
  std::vector<uint32_t> used;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!IsMarker(ElementBytes(keys, i))) used.push_back(i);
  }
  LookupTable::Import(TakeRows(keys.Reshaped(buckets), used),
                      TakeRows(values.Reshaped(expected), used));
}

std::pair<Tensor, Tensor> DenseTable::Export() const {
  const auto [keys, values] = LookupTable::Export();
  keys.Seal();
  values.Seal();
  const size_t num_buckets = std::bit_ceil(2 * size() + 4);
  const Dims numbers = key_type() == DType::kString ? Dims() : keys.ToInts();
  // The row after the last stands for an empty bucket.
  std::vector<uint32_t> rows(num_buckets, size());
  for (size_t row = 0; row < size(); ++row) {
    auto at =
        static_cast<size_t>(numbers.empty() ? LegacyHash(ElementBytes(keys, row)) : numbers[row]);
    for (size_t step = 1; rows[at % num_buckets] != size(); ++step) at += step;
    rows[at % num_buckets] = row;
  }
  const Tensor no_value = Tensor::Zeros(value_type(), value_shape().WithNewDim(0, 1));
  const auto count = static_cast<int64_t>(num_buckets);
  const auto lay_out = [&](const Tensor& filled, const Tensor& empty) {
    const Tensor buckets = TakeRows(JoinRows(filled, empty), rows);
    // Its strings would not outlive the joined rows.
    buckets.Seal();
    return buckets.Reshaped({count, static_cast<int64_t>(empty.size())});
  };
  return {lay_out(keys, empty_key_.Reshaped({1})), lay_out(values, no_value)};
}

}  // namespace tensorloom
