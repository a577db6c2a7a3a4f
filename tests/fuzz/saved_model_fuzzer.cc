// Does with a SavedModel what js/model has the core do: restores it, runs its init op and its
// signatures, and saves it.
#include "graph/graph_def.h"
#include "ops/io/open_checkpoint.h"
#include "proto/saved_model.pb.h"
#include "support/budget.h"
#include "support/folder.h"
#include "support/graph_run.h"
#include "support/wire_mutator.h"

namespace tensorloom::fuzz {
namespace {

// Protobuf varies the order of a map, and a finding must repeat.
template <class T>
std::map<std::string, T> Sorted(const google::protobuf::Map<std::string, T>& map) {
  return {map.begin(), map.end()};
}

Operation* NodeOf(Graph& graph, std::string_view name) {
  return graph.GetOperation(TensorName::Parse(name).node);
}

void RunSaver(Session& session, const tensorflow::SaverDef& saver, std::string_view target) {
  Attempt([&] {
    Graph& graph = session.graph();
    const Output filename = graph.GetOutput(saver.filename_tensor_name());
    RunBriefly(session, {{filename}, {}, {NodeOf(graph, target)}}, "variables/variables");
  });
}

void RunSignature(Session& session, const tensorflow::SignatureDef& signature) {
  RunSpec run;
  for (const auto& [key, info] : Sorted(signature.inputs())) {
    run.feeds.push_back(session.graph().GetOutput(info.name()));
  }
  for (const auto& [key, info] : Sorted(signature.outputs())) {
    run.fetches.push_back(session.graph().GetOutput(info.name()));
  }
  RunBriefly(session, run);
}

void RunInitializer(Session& session, const tensorflow::MetaGraphDef& meta) {
  const std::string key = "__saved_model_init_op";
  const auto signature = meta.signature_def().find(key);
  if (signature == meta.signature_def().end() || !signature->second.outputs().contains(key)) return;
  RunSpec run{{}, {}, {NodeOf(session.graph(), signature->second.outputs().at(key).name())}};
  std::string path;
  for (const auto& asset : meta.asset_file_def()) {
    run.feeds.push_back(session.graph().GetOutput(asset.tensor_info().name()));
    path = "assets/" + asset.filename();
  }
  RunBriefly(session, run, path);
}

void Load(Folder& folder) {
  tensorflow::SavedModel model;
  if (!model.ParseFromString(folder["saved_model.pb"]) || model.meta_graphs().empty()) return;
  const tensorflow::MetaGraphDef& meta = model.meta_graphs(0);
  Session session(ImportGraph(meta.graph_def().SerializeAsString()));
  Environment& environment = session.environment();
  environment.files.insert(folder.begin(), folder.end());

  BundleReader reader(FileEndingIn(folder, ".index"));
  OpenCheckpoint& checkpoint = OpenCheckpoint::Open(environment);
  for (const StoredTensor& stored : ReadTensors(reader, folder)) {
    if (stored.opaque_entry.empty()) checkpoint.tensors[stored.name] = stored.value;
  }
  RunSaver(session, meta.saver_def(), meta.saver_def().restore_op_name());
  OpenCheckpoint::Close(environment);

  Attempt([&] { RunInitializer(session, meta); });
  for (const auto& entry : Sorted(meta.signature_def())) {
    Attempt([&] { RunSignature(session, entry.second); });
  }
  OpenCheckpoint::Open(environment);
  RunSaver(session, meta.saver_def(), meta.saver_def().save_tensor_name());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Folder folder = DecodeFolder(TextOf(data, size));
  OpRegistry::Global();
  const Budget budget;
  Attempt([&] { Load(folder); });
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  return MutateFolder({data, capacity}, size, seed);
}

}  // namespace tensorloom::fuzz
