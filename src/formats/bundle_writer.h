// Writes a checkpoint in TensorFlow's bundle format.
#pragma once

#include <vector>

#include "formats/sorted_table.h"
#include "formats/stored_tensor.h"

namespace tensorloom {

class BundleWriter {
 public:
  void Add(const StoredTensor& tensor);

  // The first shard, as uint8 vectors to be written one after the other.
  const std::vector<Tensor>& data() const { return data_; }
  // The number of shards decides the data files' names. All but the first are empty.
  std::string Index(int num_shards) const;

 private:
  SortedTable table_;
  std::vector<Tensor> data_;
  int64_t size_ = 0;
};

}  // namespace tensorloom
