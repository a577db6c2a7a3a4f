// Session, a prepared run of it, and a run in progress, as Embind classes.
#include <emscripten/bind.h>

#include "runtime/execution.h"
#include "runtime/session.h"
#include "wire.h"

namespace tensorloom::bindings {
namespace {

struct PreparedRun {
  std::shared_ptr<const Callable> callable;
};

struct PendingRun {
  std::shared_ptr<const Callable> callable;
  std::unique_ptr<Execution> execution;
};

std::shared_ptr<Session> NewSession(Graph& graph, bool optimize) {
  return std::make_shared<Session>(graph.shared_from_this(), SessionOptions{.optimize = optimize});
}

// Request: feeds, fetches, targets.
std::shared_ptr<PreparedRun> Prepare(Session& session) {
  Request request;
  const RunSpec spec{.feeds = request.ReadOutputs(),
                     .fetches = request.ReadOutputs(),
                     .targets = request.ReadOperations(session.graph())};
  return std::make_shared<PreparedRun>(PreparedRun{session.Prepare(spec)});
}

// Request: the fed values. Reply: the fetched ones.
Address Run(PreparedRun& run) {
  // A JavaScript kernel could dispose the session.
  const std::shared_ptr<const Callable> callable = run.callable;
  const std::vector<Tensor> results = callable->Run(Request().ReadTensors());
  return Reply().WriteTensors(results).address();
}

// Request: the fed values.
std::shared_ptr<PendingRun> Start(PreparedRun& run) {
  return std::make_shared<PendingRun>(
      PendingRun{run.callable, run.callable->Start(Request().ReadTensors())});
}

bool Resume(PendingRun& run, int max_steps) { return run.execution->Resume(max_steps); }

Address TakeResults(PendingRun& run) {
  return Reply().WriteTensors(run.execution->TakeResults()).address();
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
      .function("start", kGuarded<Start>);

  class_<PendingRun>("PendingRun")
      .smart_ptr<std::shared_ptr<PendingRun>>("PendingRunPointer")
      .function("resume", kGuarded<Resume>)
      .function("takeResults", kGuarded<TakeResults>);
}

}  // namespace tensorloom::bindings
