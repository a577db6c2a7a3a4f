// Reads a checkpoint in TensorFlow's bundle format. The shards are pushed through it in pieces, so
// that no file is ever held whole.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "formats/stored_tensor.h"
#include "ops/io/tensor_part.h"

namespace tensorloom {

// Whatever is damaged is DATA_LOSS.
class BundleReader {
 public:
  struct Entry {
    DType dtype = DType::kInvalid;
    Shape shape;
    int shard = 0;
    int64_t offset = 0;
    int64_t size = 0;
    EncodedTensor encoded;
    std::string opaque;
    // Set if the caller keeps the bytes.
    std::optional<ElementCheck> check;
    // Of a partitioned variable, which has no bytes of its own: each part's key and place.
    std::vector<std::pair<std::string, TensorPart>> parts;
  };
  using Entries = std::map<std::string, Entry, std::less<>>;

  explicit BundleReader(std::string_view index);

  int num_shards() const { return static_cast<int>(shards_.size()); }
  // Includes the parts of partitioned variables, under keys for which IsSliceKey holds.
  const Entries& entries() const { return entries_; }
  // How much of a shard is needed.
  int64_t shard_size(int shard) const;

  // Forgets all other tensors, before any data arrives. Throws NOT_FOUND.
  void Select(std::span<const std::string> names);
  // After `Select` and before any data: has the tensor's bytes checked but not kept, nor handed
  // over. Returns null, and does nothing, unless those bytes are simply its elements.
  const Entry* LeaveToCaller(std::string_view name);
  // The next bytes of a shard.
  void Append(int shard, std::string_view bytes);
  // Checks and hands over the tensors, sorted by name.
  std::vector<StoredTensor> Finish();

 private:
  struct Shard {
    // By offset. Those before `next` are complete.
    std::vector<Entry*> entries;
    size_t next = 0;
    int64_t position = 0;
  };

  void AssignToShards();
  Tensor Take(Entry& entry);
  Tensor Assemble(const Entry& whole);

  Entries entries_;
  std::vector<Shard> shards_;
};

}  // namespace tensorloom
