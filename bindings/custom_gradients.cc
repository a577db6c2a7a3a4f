// Gradients that are written in JavaScript, and its say over making a sparse one dense.
#include <emscripten.h>

#include "autodiff/custom_gradient.h"
#include "gradient_wire.h"
#include "host_call.h"
#include "mode_scope.h"

// The first two answer through `tl_set_gradients`. Their replies start with the graph to add to.
// clang-format off
EM_JS(int, tl_host_op_gradient, (void* gradients, uintptr_t reply), {
  return Module["host"].opGradient(gradients, reply);
})
EM_JS(int, tl_host_run_backward, (void* gradients, uintptr_t reply), {
  return Module["host"].runBackward(gradients, reply);
})
EM_JS(void, tl_host_release_backward, (int id), {
  Module["host"].releaseBackward(id);
})
EM_JS(int, tl_host_note_densify, (uintptr_t reply), {
  return Module["host"].noteDensify(0, reply);
})
// clang-format on

namespace tensorloom::bindings {
namespace {

// JavaScript is given only values of the graph that it is to add to.
Values InCurrentMode(Values values) {
  if (Graph* graph = CurrentGraph()) {
    for (Value& value : values) value = GraphEmitter(*graph).Capture(value);
  }
  return values;
}

class HostBackward {
 public:
  explicit HostBackward(int id) : id_(id) {}
  HostBackward(const HostBackward&) = delete;
  HostBackward& operator=(const HostBackward&) = delete;
  ~HostBackward() { tl_host_release_backward(id_); }

  Gradients Run(const Values& upstream) const {
    const Values given = InCurrentMode(upstream);
    Reply reply;
    reply.WriteNumber(reinterpret_cast<Address>(CurrentGraph())).WriteNumber(id_);
    Gradients gradients;
    ThrowIfFailed(tl_host_run_backward(&gradients, reply.WriteValues(given).address()));
    return gradients;
  }

 private:
  int id_;
};

}  // namespace

void HostGradient(GradientContext& c) {
  Values outputs;
  Values upstream;
  for (int i = 0; i < c.num_outputs(); ++i) {
    outputs.push_back(c.output(i));
    upstream.push_back(c.upstream(i));
  }
  const Values lists[] = {InCurrentMode(c.inputs()), InCurrentMode(outputs),
                          InCurrentMode(upstream)};
  Reply reply;
  DescribeCall(reply.WriteNumber(reinterpret_cast<Address>(CurrentGraph())), c);
  for (const Values& list : lists) reply.WriteValues(list);
  Gradients gradients;
  ThrowIfFailed(tl_host_op_gradient(&gradients, reply.address()));
  for (int i = 0; i < c.num_inputs(); ++i) c.Set(i, gradients.at(i));
}

// Request: the gradients.
extern "C" EMSCRIPTEN_KEEPALIVE void tl_set_gradients(Gradients* gradients) {
  Guard([&] {
    Request request;
    *gradients = ReadGradients(request);
  });
}

// Request: a computation's outputs, its inputs. Reply: the outputs, with the gradient that
// JavaScript knows by that id. `graph` is null in eager mode.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_with_custom_gradient(Graph* graph, int id) {
  return Guard([&] {
    const auto backward = std::make_shared<HostBackward>(id);
    Request request;
    const Values outputs = request.ReadValues();
    const Values inputs = request.ReadValues();
    const ModeScope mode(graph);
    const Values results = WithCustomGradient(
        outputs, inputs, [backward](const Values& upstream) { return backward->Run(upstream); });
    return Reply().WriteValues(results).address();
  });
}

extern "C" EMSCRIPTEN_KEEPALIVE void tl_observe_densifying() {
  SetDensifyObserver([](std::string_view op, const Shape& shape) {
    ThrowIfFailed(tl_host_note_densify(Reply().WriteBytes(op).WriteShape(shape).address()));
  });
}

}  // namespace tensorloom::bindings
