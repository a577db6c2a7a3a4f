// The profiler, as an Embind class. It records until it is deleted.
#include "runtime/profiler.h"

#include <emscripten/bind.h>

#include "wire.h"

namespace tensorloom::bindings {
namespace {

std::shared_ptr<Profiler> NewProfiler() { return std::make_shared<Profiler>(); }

// Reply: the nodes, the calls, the peak bytes.
Address Report(Profiler& profiler) {
  Reply reply;
  reply.WriteNumber(profiler.nodes().size());
  for (const Profiler::Node& node : profiler.nodes()) {
    reply.WriteBytes(node.name).WriteBytes(node.op).WriteNumber(static_cast<double>(node.calls));
    reply.WriteNumber(node.milliseconds).WriteNumber(node.bytes);
  }
  reply.WriteNumber(profiler.calls().size());
  for (const Profiler::Call& call : profiler.calls()) {
    reply.WriteNumber(call.node).WriteNumber(call.start).WriteNumber(call.milliseconds);
    reply.WriteNumber(call.live_bytes);
  }
  return reply.WriteNumber(profiler.peak_bytes()).address();
}

}  // namespace

EMSCRIPTEN_BINDINGS(profiler) {
  emscripten::class_<Profiler>("Profiler")
      .smart_ptr<std::shared_ptr<Profiler>>("ProfilerPointer")
      .class_function("create", kGuarded<NewProfiler>)
      .function("report", kGuarded<Report>);
}

}  // namespace tensorloom::bindings
