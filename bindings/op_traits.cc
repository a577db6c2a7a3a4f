// What an op declares besides its signature.
#include <emscripten.h>

#include "call_site.h"
#include "framework/common_effects.h"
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

// Request: a name. Gives the StateKind in bits 0 to 3, the Access in bits 4 to 7, and then a bit
// each for being random and observable. An op that calls functions has no effects of its own.
extern "C" EMSCRIPTEN_KEEPALIVE int tl_op_effects() {
  return Guard([] {
    const OpEntry* op = OpRegistry::Global().Find(Request().ReadBytes());
    if (op != nullptr && op->control != nullptr) return 0;
    const Effects& effects = op != nullptr ? op->effects : kUnknownEffects;
    return static_cast<int>(effects.state) | static_cast<int>(effects.access) << 4 |
           int{effects.is_random} << 8 | int{effects.is_observable} << 9;
  });
}

}  // namespace tensorloom::bindings
