// What a variable's wrapper asks of the core.
#include <emscripten.h>

#include "autodiff/value.h"
#include "framework/variable.h"
#include "handles.h"
#include "wire.h"

namespace tensorloom::bindings {

// Request: a value. Reply: what stands for it in the graph.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_capture(Graph* graph) {
  return Guard([&] {
    const Output output = GraphEmitter(*graph).Capture(Request().ReadValue());
    return Reply().WriteValue(output).address();
  });
}

// Reply: the dtype and the shape of the variable's value.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_describe_variable(Handle handle) {
  return Guard([&] {
    const auto& variable = ValueOf(handle).tensor().object<Variable>("a variable");
    return Reply().WriteDType(variable.dtype()).WriteShape(variable.shape()).address();
  });
}

}  // namespace tensorloom::bindings
