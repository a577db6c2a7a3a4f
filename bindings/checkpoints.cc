// Reading checkpoints, as an Embind class.
#include <emscripten/bind.h>

#include "formats/bundle_reader.h"
#include "formats/slice_key.h"
#include "wire.h"

namespace tensorloom::bindings {
namespace {

// Request: the index file.
std::shared_ptr<BundleReader> NewReader() {
  return std::make_shared<BundleReader>(Request().ReadBytes());
}

// Reply: each tensor's name, dtype and shape.
Address ListEntries(BundleReader& reader) {
  const auto is_tensor = [](const auto& entry) { return !IsSliceKey(entry.first); };
  Reply reply;
  reply.WriteNumber(std::count_if(reader.entries().begin(), reader.entries().end(), is_tensor));
  for (const auto& [name, entry] : reader.entries()) {
    if (!IsSliceKey(name)) reply.WriteBytes(name).WriteDType(entry.dtype).WriteShape(entry.shape);
  }
  return reply.address();
}

Address ShardSizes(BundleReader& reader) {
  Reply reply;
  reply.WriteNumber(reader.num_shards());
  for (int i = 0; i < reader.num_shards(); ++i) {
    reply.WriteNumber(static_cast<double>(reader.shard_size(i)));
  }
  return reply.address();
}

// Request: the names.
void Select(BundleReader& reader) {
  Request request;
  std::vector<std::string> names(request.ReadInt());
  for (std::string& name : names) name = request.ReadBytes();
  reader.Select(names);
}

// Request: the names. Reply: for each, the shard, offset and size of the bytes that JavaScript is
// to keep, or a shard of -1 if the reader keeps them.
Address LeaveToCaller(BundleReader& reader) {
  Request request;
  Reply reply;
  for (int64_t count = request.ReadInt(); count > 0; --count) {
    const BundleReader::Entry* entry = reader.LeaveToCaller(request.ReadBytes());
    if (entry == nullptr) {
      reply.WriteNumber(-1);
      continue;
    }
    // An empty tensor is in no shard, whatever its entry says.
    reply.WriteNumber(entry->size > 0 ? entry->shard : 0);
    reply.WriteNumber(static_cast<double>(entry->offset));
    reply.WriteNumber(static_cast<double>(entry->size));
  }
  return reply.address();
}

// Request: the bytes.
void Append(BundleReader& reader, int shard) { reader.Append(shard, Request().ReadBytes()); }

// Reply: each tensor's name, value and opaque entry.
Address Finish(BundleReader& reader) {
  const std::vector<StoredTensor> tensors = reader.Finish();
  Reply reply;
  reply.WriteNumber(tensors.size());
  for (const StoredTensor& tensor : tensors) {
    reply.WriteBytes(tensor.name).WriteValue(tensor.value).WriteBytes(tensor.opaque_entry);
  }
  return reply.address();
}

}  // namespace

EMSCRIPTEN_BINDINGS(checkpoints) {
  emscripten::class_<BundleReader>("BundleReader")
      .smart_ptr<std::shared_ptr<BundleReader>>("BundleReaderPointer")
      .class_function("create", kGuarded<NewReader>)
      .function("entries", kGuarded<ListEntries>)
      .function("shardSizes", kGuarded<ShardSizes>)
      .function("select", kGuarded<Select>)
      .function("leaveToCaller", kGuarded<LeaveToCaller>)
      .function("append", kGuarded<Append>)
      .function("finish", kGuarded<Finish>);
}

}  // namespace tensorloom::bindings
