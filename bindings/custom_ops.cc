// Ops whose kernel and shape function are written in JavaScript.
#include <emscripten.h>

#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "host_call.h"

// Each reads its arguments from `reply` and answers through a `tl_set_*` below. It returns 0, or
// the code of an error whose message is then the request.
// clang-format off
EM_JS(int, tl_host_run_kernel, (void* context, uintptr_t reply), {
  return Module["host"].runKernel(context, reply);
})
EM_JS(int, tl_host_infer_shapes, (void* context, uintptr_t reply), {
  return Module["host"].inferShapes(context, reply);
})
// clang-format on

namespace tensorloom::bindings {
namespace {

void HostKernel(KernelContext& c) {
  Reply reply;
  DescribeCall(reply, c);
  reply.WriteTensors(c.inputs()).WriteNumber(c.num_outputs());
  for (int i = 0; i < c.num_outputs(); ++i) reply.WriteDType(c.output_type(i));
  ThrowIfFailed(tl_host_run_kernel(&c, reply.address()));
}

void HostShape(ShapeContext& c) {
  Reply reply;
  DescribeCall(reply, c);
  reply.WriteNumber(c.num_inputs());
  for (int i = 0; i < c.num_inputs(); ++i) reply.WriteShape(c.input(i));
  reply.WriteNumber(c.num_outputs());
  ThrowIfFailed(tl_host_infer_shapes(&c, reply.address()));
}

}  // namespace

// Request: the encoded OpDef.
extern "C" EMSCRIPTEN_KEEPALIVE void tl_register_op(bool has_shape_function, bool has_gradient) {
  Guard([&] {
    OpEntry& op = OpRegistry::Global().AddCustom(std::string(Request().ReadBytes()));
    op.SetShape(has_shape_function ? HostShape : UnknownShape).SetKernel(HostKernel);
    if (has_gradient) op.SetGradient(HostGradient);
  });
}

// Request: a tensor for each output.
extern "C" EMSCRIPTEN_KEEPALIVE void tl_set_outputs(KernelContext* c) {
  Guard([&] {
    const std::vector<Tensor> outputs = Request().ReadTensors();
    for (int i = 0; i < c->num_outputs(); ++i) {
      const Tensor& output = outputs[i];
      TL_REQUIRE(output.dtype() == c->output_type(i), "The kernel returned ", output.dtype(),
                 " for output ", i, ", but the OpDef says ", c->output_type(i));
      TL_REQUIRE(output.shape().IsCompatibleWith(c->output_shape(i)), "The kernel returned shape ",
                 output.shape(), " for output ", i, ", but the shape function says ",
                 c->output_shape(i));
      c->SetOutput(i, output);
    }
  });
}

// Request: a shape for each output.
extern "C" EMSCRIPTEN_KEEPALIVE void tl_set_output_shapes(ShapeContext* c) {
  Guard([&] {
    Request request;
    for (int i = 0; i < c->num_outputs(); ++i) c->SetOutput(i, request.ReadShape());
  });
}

}  // namespace tensorloom::bindings
