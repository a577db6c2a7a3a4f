#include "formats/bundle_writer.h"

#include "formats/slice_key.h"
#include "framework/attr_proto.h"
#include "proto/tensor_bundle.pb.h"

namespace tensorloom {

void BundleWriter::Add(const StoredTensor& tensor) {
  TL_REQUIRE(!tensor.name.empty() && !IsSliceKey(tensor.name), "A saved tensor needs a name");
  TL_REQUIRE(!table_.contains(tensor.name), "Two tensors are saved as '", tensor.name, "'");
  const EncodedTensor encoded = EncodeTensor(tensor.value);
  using Fields = tensorflow::BundleEntryProto;
  // An entry that we cannot read is kept, but for where its data lies.
  const WireMessage kept = ParseMessage(tensor.opaque_entry, MessageType::kBundleEntry);
  const bool is_new = tensor.opaque_entry.empty();
  WireWriter entry;
  if (is_new) {
    entry.SetInt(Fields::kDtypeFieldNumber, static_cast<int>(tensor.value.dtype()));
    entry.AddMessage(Fields::kShapeFieldNumber, ToProto(tensor.value.shape()));
  } else {
    entry.SetInt(Fields::kDtypeFieldNumber, kept.Int32(Fields::kDtypeFieldNumber));
    entry.AddBytes(Fields::kShapeFieldNumber, kept.Message(Fields::kShapeFieldNumber).Without({}));
  }
  entry.SetInt(Fields::kOffsetFieldNumber, size_);
  entry.SetInt(Fields::kSizeFieldNumber, encoded.bytes.dim(0));
  if (is_new && encoded.masked_crc != 0) {
    entry.AddFixed32(Fields::kCrc32CFieldNumber, encoded.masked_crc);
  }
  entry.AddEncoded(kept.Without({Fields::kDtypeFieldNumber, Fields::kShapeFieldNumber,
                                 Fields::kShardIdFieldNumber, Fields::kOffsetFieldNumber,
                                 Fields::kSizeFieldNumber}));
  table_.emplace(tensor.name, entry.Finish());
  data_.push_back(encoded.bytes);
  size_ += encoded.bytes.dim(0);
}

std::string BundleWriter::Index(int num_shards) const {
  using Header = tensorflow::BundleHeaderProto;
  WireWriter header;
  header.SetInt(Header::kNumShardsFieldNumber, num_shards);
  header.AddMessage(Header::kVersionFieldNumber,
                    WireWriter().SetInt(tensorflow::VersionDef::kProducerFieldNumber, 1));
  SortedTable table = table_;
  table.emplace("", header.Finish());
  return EncodeTable(table);
}

}  // namespace tensorloom
