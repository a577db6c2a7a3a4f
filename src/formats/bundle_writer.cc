#include "formats/bundle_writer.h"

#include "formats/slice_key.h"
#include "framework/attr_proto.h"
#include "proto/tensor_bundle.pb.h"

namespace tensorloom {

void BundleWriter::Add(const StoredTensor& tensor) {
  TL_REQUIRE(!tensor.name.empty() && !IsSliceKey(tensor.name), "A saved tensor needs a name");
  TL_REQUIRE(!table_.contains(tensor.name), "Two tensors are saved as '", tensor.name, "'");
  const EncodedTensor encoded = EncodeTensor(tensor.value);
  tensorflow::BundleEntryProto entry;
  if (tensor.opaque_entry.empty()) {
    entry.set_dtype(static_cast<tensorflow::DataType>(tensor.value.dtype()));
    ToProto(tensor.value.shape(), *entry.mutable_shape());
    entry.set_crc32c(encoded.masked_crc);
  } else {
    DecodeMessage(tensor.opaque_entry, entry, "BundleEntryProto");
  }
  entry.set_shard_id(0);
  entry.set_offset(size_);
  entry.set_size(encoded.bytes.dim(0));
  table_.emplace(tensor.name, EncodeMessage(entry));
  data_.push_back(encoded.bytes);
  size_ += entry.size();
}

std::string BundleWriter::Index(int num_shards) const {
  tensorflow::BundleHeaderProto header;
  header.set_num_shards(num_shards);
  header.mutable_version()->set_producer(1);
  SortedTable table = table_;
  table.emplace("", EncodeMessage(header));
  return EncodeTable(table);
}

}  // namespace tensorloom
