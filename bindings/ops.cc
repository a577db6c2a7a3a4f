// Reading the registry, and running an eager op in one plain call.
#include <emscripten.h>

#include "base/inline_array.h"
#include "call_site.h"
#include "framework/attr_proto.h"
#include "runtime/eager.h"
#include "wire.h"

namespace tensorloom::bindings {

// Request: a name. Reply: the encoded OpDef, which is empty if there is no such op.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_find_op() {
  return Guard([] {
    const OpEntry* op = OpRegistry::Global().Find(Request().ReadBytes());
    return Reply().WriteBytes(op != nullptr ? op->encoded_def() : "").address();
  });
}

// Reply: the names of the implemented ops.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_list_ops() {
  return Guard([] {
    const std::vector<const OpEntry*> ops = OpRegistry::Global().ListImplemented();
    Reply reply;
    reply.WriteNumber(ops.size());
    for (const OpEntry* op : ops) reply.WriteBytes(op->name());
    return reply.address();
  });
}

// Request: the op's name, then attributes: a name, and a tensor or else an encoded AttrValue.
extern "C" EMSCRIPTEN_KEEPALIVE CallSite* tl_new_call_site() {
  return Guard([] {
    Request request;
    const auto site = MakeRef<CallSite>(OpRegistry::Global().Get(request.ReadBytes()));
    for (int64_t remaining = request.ReadInt(); remaining > 0; --remaining) {
      const std::string_view name = request.ReadBytes();
      if (const Value tensor = request.ReadValue()) {
        TL_REQUIRE(tensor.constant() != nullptr, "Attribute '", name, "' of ", site->op.name(),
                   " must be a constant");
        site->attrs.Set(name, TensorAttr::Of(*tensor.constant()));
      } else {
        site->attrs.Set(name, DecodeAttrValue(request.ReadBytes()));
      }
    }
    site->Retain();
    return site.get();
  });
}

extern "C" EMSCRIPTEN_KEEPALIVE void tl_release_call_site(const CallSite* site) { site->Release(); }

extern "C" EMSCRIPTEN_KEEPALIVE void tl_restart_random_ops() {
  EagerRuntime::Global().RestartRandomOps();
}

// Request: the inputs. Reply: the outputs.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_compute(Address call_site) {
  return Guard([&] {
    const Ref<CallSite> site = CallSite::At(call_site);
    Request request;
    InlineArray<Value, 4> inputs(request.ReadInt());
    for (Value& input : inputs.span()) input = request.ReadValue();
    const Values outputs = EagerRuntime::Global().Emit(site->op, inputs.span(), site->attrs);
    return Reply().WriteValues(outputs).address();
  });
}

}  // namespace tensorloom::bindings
