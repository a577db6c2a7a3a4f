#include "support/folder.h"

#include "formats/byte_stream.h"
#include "formats/crc32c.h"
#include "formats/sorted_table.h"
#include "proto/tensor_bundle.pb.h"
#include "support/wire_mutator.h"

namespace tensorloom::fuzz {
namespace {

constexpr std::string_view kShard = "-of-00001";
constexpr size_t kFooterSize = 48;
// A block's type and checksum.
constexpr size_t kTrailerSize = 5;

uint32_t ChecksumOf(const tensorflow::BundleEntryProto& entry, std::string_view shard) {
  ByteReader file(shard);
  file.Take(entry.offset());
  ByteReader in(file.Take(entry.size()));
  uint64_t num_strings = entry.dtype() == tensorflow::DT_STRING ? 1 : 0;
  for (const auto& dim : entry.shape().dim()) num_strings *= dim.size();
  std::string lengths;
  for (; num_strings > 0; --num_strings) AppendFixed(lengths, in.Varint(), 4);
  return MaskCrc(Crc32c(in.rest(), Crc32c(lengths)));
}

void SealEntries(SortedTable& table, std::string_view shard) {
  for (auto& [key, encoded] : table) {
    tensorflow::BundleEntryProto entry;
    if (key.empty() || !entry.ParseFromString(encoded)) continue;
    try {
      entry.set_crc32c(ChecksumOf(entry, shard));
      encoded = entry.SerializeAsString();
    } catch (const Error&) {
      continue;
    }
  }
}

void SealBlock(std::string& index, uint64_t offset, uint64_t size) {
  if (offset > index.size() || size > index.size() || offset + size + kTrailerSize > index.size()) {
    return;
  }
  std::string checksum;
  AppendFixed(checksum, MaskCrc(Crc32c(index.substr(offset, size + 1))), 4);
  index.replace(offset + size + 1, 4, checksum);
}

// For an index with one block of entries, which the two blocks in the footer follow.
void SealBlocks(std::string& index) {
  if (index.size() < kFooterSize) return;
  const std::string footer = index.substr(index.size() - kFooterSize);
  ByteReader in(footer);
  for (const bool is_first : {true, false}) {
    const uint64_t offset = in.Varint();
    SealBlock(index, offset, in.Varint());
    if (is_first) SealBlock(index, 0, offset - kTrailerSize);
  }
}

void MutateCheckpoint(WireMutator& dice, std::string& index, std::string& shard) {
  if (dice.OneIn(4)) {
    dice.MutateBytes(index);
    return SealBlocks(index);
  }
  SortedTable table = DecodeTable(index);
  const auto any = [&] { return std::next(table.begin(), dice.Below(table.size())); };
  const size_t choice = table.empty() ? 0 : dice.Below(6);
  if (choice == 0) {
    dice.MutateBytes(shard);
  } else if (choice == 1) {
    auto entry = table.extract(any());
    dice.MutateName(entry.key());
    if (!dice.OneIn(3)) table.insert(std::move(entry));
  } else {
    std::string& entry = any()->second;
    entry = dice.MutateMessage(entry, any()->second);
  }
  if (!dice.OneIn(10)) SealEntries(table, shard);
  index = EncodeTable(table);
}

}  // namespace

Folder DecodeFolder(std::string_view input) {
  Folder folder;
  try {
    for (ByteReader in(input); !in.at_end();) {
      const std::string_view name = in.Take(in.Fixed(4));
      folder.emplace(name, in.Take(in.Fixed(4)));
    }
  } catch (const Error&) {
    return folder;
  }
  return folder;
}

std::string& FileEndingIn(Folder& folder, std::string_view suffix) {
  for (auto& [name, contents] : folder) {
    if (name.ends_with(suffix)) return contents;
  }
  return folder[std::string(suffix)];
}

size_t MutateFolder(std::span<uint8_t> buffer, size_t size, unsigned seed) {
  WireMutator dice(seed);
  Folder folder = DecodeFolder(TextOf(buffer.data(), size));
  if (folder.empty()) return size;
  auto& [name, contents] = *std::next(folder.begin(), dice.Below(folder.size()));
  try {
    if (const auto model = folder.find("saved_model.pb"); model != folder.end() && dice.OneIn(2)) {
      model->second = dice.MutateMessage(model->second);
    } else if (name.ends_with(".index") || name.ends_with(kShard)) {
      MutateCheckpoint(dice, FileEndingIn(folder, ".index"), FileEndingIn(folder, kShard));
    } else {
      contents = dice.MutateMessage(contents);
    }
  } catch (const Error&) {
    dice.MutateBytes(contents);
  }
  std::string out;
  for (const auto& file : folder) {
    for (const std::string& part : {file.first, file.second}) {
      AppendFixed(out, part.size(), 4);
      out += part;
    }
  }
  return Deliver(out, buffer, size);
}

std::vector<StoredTensor> ReadTensors(BundleReader& reader, Folder& folder) {
  constexpr size_t kPieceSize = 37;
  const std::string_view shard = FileEndingIn(folder, kShard);
  for (size_t at = 0; at < shard.size(); at += kPieceSize) {
    reader.Append(0, shard.substr(at, kPieceSize));
  }
  return reader.Finish();
}

}  // namespace tensorloom::fuzz
