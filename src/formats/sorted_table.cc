#include "formats/sorted_table.h"

#include "formats/byte_stream.h"
#include "formats/crc32c.h"
#include "formats/limits.h"
#include "formats/snappy.h"

namespace tensorloom {
namespace {

constexpr uint64_t kMagic = 0xDB4775248B80FB57;
// Two block handles, padded, and then the magic number.
constexpr size_t kHandlesSize = 40;
constexpr size_t kFooterSize = kHandlesSize + 8;
constexpr char kUncompressed = 0;
constexpr char kSnappy = 1;
constexpr size_t kBlockSize = 256 << 10;

class TableReader {
 public:
  explicit TableReader(std::string_view file) : file_(file) {}

  // Adds the entries of the block whose offset and size come next in `handle`.
  void ReadBlock(ByteReader& handle, SortedTable& table) {
    const std::string block = Contents(handle);
    RequireIntact(block.size() >= 4, "a block is too short");
    const size_t end = block.size() - 4;
    const uint64_t restart_bytes = 4 * ByteReader(std::string_view(block).substr(end)).Fixed(4);
    RequireIntact(restart_bytes <= end, "a block is too short");
    ByteReader in(ByteReader(block).Take(end - restart_bytes));
    std::string key;
    while (!in.at_end()) {
      const uint64_t shared = in.Varint();
      const uint64_t unshared = in.Varint();
      const uint64_t value_size = in.Varint();
      RequireIntact(shared <= key.size(), "a key is malformed");
      key.resize(static_cast<size_t>(shared));
      key.append(in.Take(unshared));
      Spend(key.size());
      RequireIntact(table.emplace(key, in.Take(value_size)).second, "a key occurs twice");
    }
  }

 private:
  std::string Contents(ByteReader& handle) {
    ByteReader in(file_);
    in.Take(handle.Varint());
    const std::string_view stored = in.Take(handle.Varint());
    const std::string_view type = in.Take(1);
    RequireIntact(in.Fixed(4) == MaskCrc(Crc32c(type, Crc32c(stored))),
                  "a block's checksum does not match");
    RequireIntact(type[0] == kUncompressed || type[0] == kSnappy, "a block is of an unknown type");
    std::string contents = type[0] == kSnappy ? SnappyDecompress(stored) : std::string(stored);
    Spend(std::max(stored.size(), contents.size()));
    return contents;
  }

  // Shared prefixes and repeated blocks would let a small file ask for any amount of work.
  void Spend(size_t bytes) {
    spent_ += static_cast<int64_t>(bytes);
    if (spent_ <= kMaxCheckpointIndexBytes) return;
    Fail(Code::kResourceExhausted, "it expands to more than ", kMaxCheckpointIndexBytes, " bytes");
  }

  std::string_view file_;
  int64_t spent_ = 0;
};

// Every key is written whole, so each entry is a restart point.
class BlockWriter {
 public:
  size_t size() const { return entries_.size(); }

  void Add(std::string_view key, std::string_view value) {
    AppendFixed(restarts_, entries_.size(), 4);
    for (const size_t size : {size_t{0}, key.size(), value.size()}) AppendVarint(entries_, size);
    entries_.append(key).append(value);
  }

  // Moves the block to the end of `file`, and returns its handle.
  std::string Flush(std::string& file) {
    if (restarts_.empty()) AppendFixed(restarts_, 0, 4);
    const size_t start = file.size();
    file.append(entries_).append(restarts_);
    AppendFixed(file, restarts_.size() / 4, 4);
    std::string handle;
    AppendVarint(handle, start);
    AppendVarint(handle, file.size() - start);
    file.push_back(kUncompressed);
    AppendFixed(file, MaskCrc(Crc32c(std::string_view(file).substr(start))), 4);
    *this = {};
    return handle;
  }

 private:
  std::string entries_;
  std::string restarts_;
};

}  // namespace

SortedTable DecodeTable(std::string_view file) {
  RequireIntact(
      file.size() >= kFooterSize && ByteReader(file.substr(file.size() - 8)).Fixed(8) == kMagic,
      "it is cut off, or is not a checkpoint's index");
  ByteReader footer(file.substr(file.size() - kFooterSize, kHandlesSize));
  TableReader reader(file);
  SortedTable metadata;
  SortedTable blocks;
  SortedTable table;
  reader.ReadBlock(footer, metadata);
  reader.ReadBlock(footer, blocks);
  for (const auto& [last_key, encoded_handle] : blocks) {
    ByteReader handle(encoded_handle);
    reader.ReadBlock(handle, table);
  }
  return table;
}

std::string EncodeTable(const SortedTable& table) {
  std::string file;
  BlockWriter blocks;
  BlockWriter block;
  size_t remaining = table.size();
  for (const auto& [key, value] : table) {
    block.Add(key, value);
    if (--remaining == 0 || block.size() >= kBlockSize) blocks.Add(key, block.Flush(file));
  }
  std::string footer = BlockWriter().Flush(file);
  footer += blocks.Flush(file);
  footer.resize(kHandlesSize);
  AppendFixed(footer, kMagic, 8);
  return file + footer;
}

}  // namespace tensorloom
