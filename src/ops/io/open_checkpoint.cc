#include "ops/io/open_checkpoint.h"

namespace tensorloom {
namespace {

// No op's resource has the empty key.
constexpr const char* kKey = "";

}  // namespace

OpenCheckpoint& OpenCheckpoint::Open(Environment& environment) {
  environment.resources[kKey] = MakeRef<OpenCheckpoint>();
  return In(environment);
}

OpenCheckpoint& OpenCheckpoint::In(Environment& environment) {
  const auto found = environment.resources.find(kKey);
  if (found == environment.resources.end()) {
    Fail(Code::kFailedPrecondition,
         "Ops cannot reach checkpoint files; use loadModel, model.save, saveCheckpoint or "
         "restoreCheckpoint");
  }
  return static_cast<OpenCheckpoint&>(*found->second);
}

Ref<OpenCheckpoint> OpenCheckpoint::Close(Environment& environment) {
  Ref<OpenCheckpoint> checkpoint(&In(environment));
  environment.resources.erase(kKey);
  return checkpoint;
}

}  // namespace tensorloom
