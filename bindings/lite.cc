// Only in `tensorloom/lite`: taking in the code that comes on demand.
#include <emscripten.h>

#include "base/edition.h"
#include "base/extra_code.h"
#include "compute/thread_pool.h"
#include "control_builders.h"
#include "framework/op_registry.h"
#include "guard.h"

namespace tensorloom {

// Both are generated from cmake/lite_extra_ops.txt.
std::string_view EncodedExtraOpSignatures();
void RegisterExtraOps(OpRegistry& registry);

namespace bindings {

// Call once, when their code is in the table.
extern "C" EMSCRIPTEN_KEEPALIVE bool tl_add_extra_ops() {
  return Guard([] {
    RequireExtraCodeInWorkers();
    OpRegistry::Global().AddSignatures(EncodedExtraOpSignatures());
    RegisterExtraOps(OpRegistry::Global());
    BindControlBuilders();
    has_extra_code = true;
    return true;
  });
}

// scripts/build/split-lite.mjs puts this in the place of each function that has not come yet.
extern "C" EMSCRIPTEN_KEEPALIVE void tl_refuse_missing_code() {
  Fail(Code::kUnimplemented, "The code for this call is not loaded", AdviceOnMissingOps());
}

}  // namespace bindings
}  // namespace tensorloom
