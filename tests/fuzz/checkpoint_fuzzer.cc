// Reads a checkpoint. Whatever it gives must come back the same from one that we write.
#include "formats/bundle_writer.h"
#include "formats/snappy.h"
#include "support/budget.h"
#include "support/folder.h"
#include "support/graph_run.h"
#include "support/wire_mutator.h"

namespace tensorloom::fuzz {
namespace {

Folder Write(const std::vector<StoredTensor>& tensors) {
  BundleWriter writer;
  for (const StoredTensor& tensor : tensors) writer.Add(tensor);
  std::string shard;
  for (const Tensor& piece : writer.data()) shard.append(piece.data<char>(), piece.size());
  return {{".index", writer.Index(1)}, {".data-00000-of-00001", shard}};
}

void RequireRoundTrip(const std::vector<StoredTensor>& tensors) {
  try {
    Folder written = Write(tensors);
    BundleReader reader(written[".index"]);
    if (Write(ReadTensors(reader, written)) != written) ReportFinding("A checkpoint has changed");
  } catch (const Error& error) {
    if (error.code() != Code::kResourceExhausted) ReportFinding(error.what());
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Folder folder = DecodeFolder(TextOf(data, size));
  const Budget budget;
  // A compressed block is too rare a result of mutation to be reached through an index.
  if (folder.contains("snappy")) Attempt([&] { SnappyDecompress(folder["snappy"]); });
  for (const bool is_whole : {true, false}) {
    Attempt([&] {
      BundleReader reader(FileEndingIn(folder, ".index"));
      if (!is_whole && !reader.entries().empty()) {
        const auto chosen = std::next(reader.entries().begin(), size % reader.entries().size());
        reader.Select(std::vector{chosen->first});
      }
      RequireRoundTrip(ReadTensors(reader, folder));
    });
  }
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  return MutateFolder({data, capacity}, size, seed);
}

}  // namespace tensorloom::fuzz
