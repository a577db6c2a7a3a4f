// What the registry and the GPU's table hold for an op, for the op reference.
#include <emscripten.h>

#include "call_site.h"
#include "wire.h"

namespace tensorloom::bindings {
namespace {

DTypes TypesOf(const std::vector<ArgSignature>& args, const Attrs& attrs) {
  DTypes types;
  for (const ArgSignature& arg : args) {
    for (int i = 0; i < ArgSize(arg, attrs); ++i) types.push_back(ArgType(arg, attrs, i));
  }
  return types;
}

}  // namespace

// The call site must give every type and length. Reply: whether the op has a shape function, has a
// gradient function, lets gradients through, and runs on the GPU, which must have been reset.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_op_traits(Address call_site) {
  return Guard([&] {
    const Ref<CallSite> site = CallSite::At(call_site);
    const OpEntry& op = site->op;
    const BoundOp bound(op, site->attrs, TypesOf(op.signature().inputs, site->attrs),
                        TypesOf(op.signature().outputs, site->attrs));
    const bool runs_on_gpu = FindGpuKernel(bound) != nullptr;
    return Reply()
        .WriteNumber(op.shape != nullptr ? 1 : 0)
        .WriteNumber(op.gradient != nullptr ? 1 : 0)
        .WriteNumber(op.is_differentiable ? 1 : 0)
        .WriteNumber(runs_on_gpu ? 1 : 0)
        .address();
  });
}

}  // namespace tensorloom::bindings
