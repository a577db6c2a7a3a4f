// Reading and writing checkpoints, as Embind classes.
#include <emscripten/bind.h>

#include "formats/bundle_reader.h"
#include "formats/bundle_writer.h"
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

std::shared_ptr<BundleWriter> NewWriter() { return std::make_shared<BundleWriter>(); }

// Request: a name, a value, an opaque entry. Reply: the address and size of its bytes, which last
// as long as the writer.
Address Add(BundleWriter& writer) {
  Request request;
  writer.Add({std::string(request.ReadBytes()), request.ReadValue().tensor(),
              std::string(request.ReadBytes())});
  const Tensor& bytes = writer.data().back();
  const auto start = reinterpret_cast<Address>(bytes.data());
  return Reply().WriteNumber(start).WriteNumber(bytes.size()).address();
}

Address Index(BundleWriter& writer, int num_shards) {
  return Reply().WriteBytes(writer.Index(num_shards)).address();
}

}  // namespace

EMSCRIPTEN_BINDINGS(checkpoints) {
  using emscripten::class_;

  class_<BundleReader>("BundleReader")
      .smart_ptr<std::shared_ptr<BundleReader>>("BundleReaderPointer")
      .class_function("create", kGuarded<NewReader>)
      .function("entries", kGuarded<ListEntries>)
      .function("shardSizes", kGuarded<ShardSizes>)
      .function("select", kGuarded<Select>)
      .function("append", kGuarded<Append>)
      .function("finish", kGuarded<Finish>);

  class_<BundleWriter>("BundleWriter")
      .smart_ptr<std::shared_ptr<BundleWriter>>("BundleWriterPointer")
      .class_function("create", kGuarded<NewWriter>)
      .function("add", kGuarded<Add>)
      .function("index", kGuarded<Index>);
}

}  // namespace tensorloom::bindings
