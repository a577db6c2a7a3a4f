// Session, a prepared run of it, and a run in progress, as Embind classes.
#include <emscripten/bind.h>

#include "runtime/execution.h"
#include "runtime/gpu/survey.h"
#include "runtime/session.h"
#include "wire.h"

namespace tensorloom::bindings {
namespace {

struct PreparedRun {
  std::shared_ptr<const Callable> callable;
  // Of the latest run to finish.
  std::shared_ptr<PlacementReport> report = std::make_shared<PlacementReport>();
};

struct PendingRun {
  PreparedRun prepared;
  std::unique_ptr<Execution> execution;
};

std::shared_ptr<Session> NewSession(Graph& graph, bool optimize, int device) {
  return std::make_shared<Session>(
      graph.shared_from_this(),
      SessionOptions{.optimize = optimize, .device = static_cast<DevicePolicy>(device)});
}

// Request: feeds, fetches, targets.
std::shared_ptr<PreparedRun> Prepare(Session& session) {
  Request request;
  const RunSpec spec{.feeds = request.ReadOutputs(),
                     .fetches = request.ReadOutputs(),
                     .targets = request.ReadOperations(session.graph())};
  return std::make_shared<PreparedRun>(PreparedRun{session.Prepare(spec)});
}

// Reply: the fetched values.
Address TakeResults(PendingRun& run) {
  *run.prepared.report = run.execution->report();
  return Reply().WriteTensors(run.execution->TakeResults()).address();
}

// Request: the fed values. Reply: the fetched ones.
Address Run(PreparedRun& prepared) {
  // With a copy of `prepared`, since a JavaScript kernel could dispose the session.
  PendingRun run{prepared, prepared.callable->Start(Request().ReadTensors())};
  run.execution->Finish();
  return TakeResults(run);
}

// Request: the fed values.
std::shared_ptr<PendingRun> Start(PreparedRun& run, bool on_gpu) {
  return std::make_shared<PendingRun>(
      PendingRun{run, run.callable->Start(Request().ReadTensors(), on_gpu)});
}

// Request: the fed values. Reply: what SurveyForGpu gives.
Address Survey(PreparedRun& run) {
  const std::vector<double> survey = SurveyForGpu(*run.callable, Request().ReadTensors());
  Reply reply;
  for (const double number : survey) reply.WriteNumber(number);
  return reply.address();
}

// Reply: the bytes to and from the GPU, then each node's name, op, and whether it was there.
Address LastPlacement(PreparedRun& run) {
  const PlacementReport& report = *run.report;
  Reply reply;
  reply.WriteNumber(static_cast<double>(report.bytes_to_gpu));
  reply.WriteNumber(static_cast<double>(report.bytes_from_gpu));
  const std::vector<PlacementReport::Node> nodes = report.ListNodes();
  reply.WriteNumber(nodes.size());
  for (const auto& [name, op, is_on_gpu] : nodes) {
    reply.WriteBytes(name).WriteBytes(op).WriteNumber(is_on_gpu ? 1 : 0);
  }
  return reply.address();
}

bool Resume(PendingRun& run, int max_steps) { return run.execution->Resume(max_steps); }

bool ResumeWithoutWaiting(PendingRun& run, int max_steps) {
  return run.execution->ResumeWithoutWaiting(max_steps);
}

// Reply: the memory and the size of each buffer that must be read back from the GPU.
Address Missing(PendingRun& run) {
  Reply reply;
  reply.WriteNumber(run.execution->missing().size());
  for (const Tensor& tensor : run.execution->missing()) {
    reply.WriteNumber(tensor.buffer().device_memory()).WriteNumber(tensor.buffer().size_in_bytes());
  }
  return reply.address();
}

Address AddHostCopy(PendingRun& run, size_t index) {
  return reinterpret_cast<Address>(run.execution->missing()[index].buffer().AddHostCopy());
}

}  // namespace

EMSCRIPTEN_BINDINGS(sessions) {
  using emscripten::class_;

  class_<Session>("Session")
      .smart_ptr<std::shared_ptr<Session>>("SessionPointer")
      .class_function("create", kGuarded<NewSession>)
      .function("prepare", kGuarded<Prepare>);

  class_<PreparedRun>("PreparedRun")
      .smart_ptr<std::shared_ptr<PreparedRun>>("PreparedRunPointer")
      .function("run", kGuarded<Run>)
      .function("start", kGuarded<Start>)
      .function("survey", kGuarded<Survey>)
      .function("lastPlacement", kGuarded<LastPlacement>);

  class_<PendingRun>("PendingRun")
      .smart_ptr<std::shared_ptr<PendingRun>>("PendingRunPointer")
      .function("resume", kGuarded<Resume>)
      .function("resumeWithoutWaiting", kGuarded<ResumeWithoutWaiting>)
      .function("missing", kGuarded<Missing>)
      .function("addHostCopy", kGuarded<AddHostCopy>)
      .function("takeResults", kGuarded<TakeResults>);
}

}  // namespace tensorloom::bindings
