#include "formats/bundle_reader.h"

#include <cstring>

#include "base/checked_math.h"
#include "formats/byte_stream.h"
#include "formats/limits.h"
#include "formats/slice_key.h"
#include "formats/sorted_table.h"
#include "framework/attr_proto.h"
#include "proto/tensor_bundle.pb.h"

namespace tensorloom {
namespace {

constexpr int kBundleVersion = 1;

// Inside a catch block. What would be a caller's mistake elsewhere is damage in a file.
[[noreturn]] void RethrowAsDamage(std::string_view what) {
  const Error error = CurrentError();
  if (error.code() != Code::kInvalidArgument && error.code() != Code::kDataLoss) {
    Fail(error.code(), "Cannot read ", what, ": ", error.what());
  }
  Fail(Code::kDataLoss, "Damage in ", what, ": ", error.what());
}

int ReadHeader(std::string_view encoded) {
  using Header = tensorflow::BundleHeaderProto;
  RequireIntact(IsWellFormed(encoded, MessageType::kBundleHeader), "it has no valid header");
  const WireMessage header(encoded);
  const int num_shards = header.Int32(Header::kNumShardsFieldNumber);
  RequireIntact(num_shards > 0 && num_shards <= kMaxCheckpointShards, "it has no valid header");
  if (header.Int32(Header::kEndiannessFieldNumber) != Header::LITTLE) {
    Fail(Code::kUnimplemented, "it was written on a big-endian machine");
  }
  const int version = header.Message(Header::kVersionFieldNumber)
                          .Int32(tensorflow::VersionDef::kMinConsumerFieldNumber);
  if (version > kBundleVersion) {
    Fail(Code::kUnimplemented, "it needs version ", version, " of the format");
  }
  return num_shards;
}

BundleReader::Entry ReadEntry(std::string_view name, const std::string& encoded) {
  using Fields = tensorflow::BundleEntryProto;
  using Slice = tensorflow::TensorSliceProto;
  const WireMessage proto = ParseMessage(encoded, MessageType::kBundleEntry);
  const int dtype = proto.Int32(Fields::kDtypeFieldNumber);
  RequireIntact(dtype != tensorflow::DT_INVALID, "the entry for '", name, "' has no dtype");
  BundleReader::Entry entry;
  entry.dtype = WithoutRef(DTypeFromProto(dtype));
  entry.shape = ShapeFromProto(proto.Message(Fields::kShapeFieldNumber));
  entry.shard = proto.Int32(Fields::kShardIdFieldNumber);
  entry.offset = proto.Int64(Fields::kOffsetFieldNumber);
  entry.size = proto.Int64(Fields::kSizeFieldNumber);
  entry.encoded.masked_crc = proto.Fixed32(Fields::kCrc32CFieldNumber);
  RequireIntact(entry.shape.is_known() && entry.offset >= 0 && entry.size >= 0, "the entry for '",
                name, "' is malformed");
  if (!IsStorable(entry.dtype)) entry.opaque = encoded;
  for (const std::string_view slice : proto.List(Fields::kSlicesFieldNumber)) {
    Dims starts;
    Dims lengths;
    for (const std::string_view bytes : WireMessage(slice).List(Slice::kExtentFieldNumber)) {
      const WireMessage extent(bytes);
      starts.push_back(extent.Int64(Slice::Extent::kStartFieldNumber));
      lengths.push_back(extent.Has(Slice::Extent::kLengthFieldNumber, WireType::kVarint)
                            ? extent.Int64(Slice::Extent::kLengthFieldNumber)
                            : TensorPart::kWhole);
    }
    TensorPart part(entry.shape, starts, lengths);
    entry.parts.emplace_back(SliceKey(name, starts, lengths), std::move(part));
  }
  return entry;
}

}  // namespace

BundleReader::BundleReader(std::string_view index) {
  try {
    SortedTable table = DecodeTable(index);
    shards_.resize(ReadHeader(table[""]));
    for (const auto& [name, encoded] : table) {
      if (!name.empty()) entries_.emplace(name, ReadEntry(name, encoded));
    }
    AssignToShards();
  } catch (const Error&) {
    RethrowAsDamage("the index");
  }
}

void BundleReader::AssignToShards() {
  for (Shard& shard : shards_) shard = {};
  std::multimap<int64_t, Entry*> by_offset;
  for (auto& [name, entry] : entries_) {
    if (entry.parts.empty() && entry.size > 0) by_offset.emplace(entry.offset, &entry);
  }
  for (const auto& [offset, entry] : by_offset) {
    RequireIntact(InRange(entry->shard, num_shards()), "there is no shard ", entry->shard);
    RequireIntact(offset >= shard_size(entry->shard) && entry->size <= INT64_MAX - offset,
                  "tensors overlap");
    shards_[entry->shard].entries.push_back(entry);
  }
}

int64_t BundleReader::shard_size(int shard) const {
  const std::vector<Entry*>& entries = shards_.at(shard).entries;
  return entries.empty() ? 0 : entries.back()->offset + entries.back()->size;
}

void BundleReader::Select(std::span<const std::string> names) {
  Entries selected;
  for (const std::string& name : names) {
    const auto found = entries_.find(name);
    if (found == entries_.end()) Fail(Code::kNotFound, "There is no tensor named '", name, "'");
    selected.insert(*found);
    for (const auto& [key, part] : found->second.parts) {
      if (const auto stored = entries_.find(key); stored != entries_.end())
        selected.insert(*stored);
    }
  }
  entries_ = std::move(selected);
  AssignToShards();
}

const BundleReader::Entry* BundleReader::LeaveToCaller(std::string_view name) {
  const auto found = entries_.find(name);
  if (found == entries_.end() || IsSliceKey(name)) return nullptr;
  Entry& entry = found->second;
  if (!entry.parts.empty() || !entry.opaque.empty() || !IsFixedWidth(entry.dtype)) return nullptr;
  entry.check.emplace(entry.dtype);
  return &entry;
}

void BundleReader::Append(int shard_number, std::string_view bytes) {
  Shard& shard = shards_.at(shard_number);
  const int64_t start = shard.position;
  const int64_t end = shard.position += static_cast<int64_t>(bytes.size());
  for (; shard.next < shard.entries.size(); ++shard.next) {
    Entry& entry = *shard.entries[shard.next];
    const int64_t from = std::max(start, entry.offset);
    const int64_t to = std::min(end, entry.offset + entry.size);
    if (from >= to) return;
    const std::string_view piece(bytes.data() + (from - start), static_cast<size_t>(to - from));
    if (entry.check) {
      entry.check->Add(piece);
    } else {
      Tensor& target = entry.encoded.bytes;
      if (!target) target = Tensor(DType::kUInt8, {entry.size});
      std::memcpy(target.mutable_data() + (from - entry.offset), piece.data(), piece.size());
    }
    if (to < entry.offset + entry.size) return;
  }
}

Tensor BundleReader::Take(Entry& entry) {
  if (entry.size == 0) entry.encoded.bytes = Tensor(DType::kUInt8, {0});
  RequireIntact(static_cast<bool>(entry.encoded.bytes), "its data is missing");
  const EncodedTensor encoded = std::exchange(entry.encoded, {});
  return entry.opaque.empty() ? DecodeTensor(encoded, entry.dtype, entry.shape) : encoded.bytes;
}

Tensor BundleReader::Assemble(const Entry& whole) {
  if (!whole.opaque.empty()) Fail(Code::kUnimplemented, "it is a partitioned ", whole.dtype);
  std::vector<Tensor> values;
  int64_t covered = 0;
  for (const auto& [key, part] : whole.parts) {
    const auto stored = entries_.find(key);
    RequireIntact(stored != entries_.end() && stored->second.dtype == whole.dtype,
                  "a part is missing");
    covered += static_cast<int64_t>(values.emplace_back(Take(stored->second)).size());
  }
  RequireIntact(covered == whole.shape.num_elements(), "its parts do not add up to it");
  Tensor tensor = Tensor::Zeros(whole.dtype, whole.shape);
  for (size_t i = 0; i < values.size(); ++i) whole.parts[i].second.Write(values[i], tensor);
  // Strings point into the parts until now.
  tensor.Seal();
  return tensor;
}

std::vector<StoredTensor> BundleReader::Finish() {
  for (int i = 0; i < num_shards(); ++i) {
    RequireIntact(shards_[i].position >= shard_size(i), "Shard ", i, " is cut off");
  }
  std::vector<StoredTensor> tensors;
  for (auto& [name, entry] : entries_) {
    if (IsSliceKey(name)) continue;
    try {
      if (entry.check) {
        entry.check->Finish(entry.shape, entry.encoded.masked_crc);
        continue;
      }
      tensors.push_back({name, entry.parts.empty() ? Take(entry) : Assemble(entry), entry.opaque});
    } catch (const Error&) {
      RethrowAsDamage(StrCat("tensor '", name, "'"));
    }
  }
  return tensors;
}

}  // namespace tensorloom
