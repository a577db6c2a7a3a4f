// TensorFlow's MutableDenseHashTable. Its checkpoints hold the buckets of an open-addressed table,
// so importing and exporting translate to and from that layout.
#pragma once

#include "ops/lookup/lookup_table.h"

namespace tensorloom {

class DenseTable : public LookupTable {
 public:
  // The two keys mark buckets that hold nothing.
  DenseTable(Tensor empty_key, Tensor deleted_key, DType value_type, Shape value_shape);

  void Import(const Tensor& keys, const Tensor& values) override;
  std::pair<Tensor, Tensor> Export() const override;

 private:
  void CheckKeys(const Tensor& keys) const override;
  bool IsMarker(std::string_view key) const;

  Tensor empty_key_;
  Tensor deleted_key_;
};

}  // namespace tensorloom
