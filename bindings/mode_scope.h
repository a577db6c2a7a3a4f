// Has the core's own ops go where JavaScript's would.
#pragma once

#include <optional>

#include "runtime/eager.h"

namespace tensorloom::bindings {

class ModeScope {
 public:
  // Null for eager mode. The graph is kept alive, since a JavaScript callback could dispose it.
  explicit ModeScope(Graph* graph)
      : graph_(graph != nullptr ? graph->shared_from_this() : nullptr),
        scope_(graph != nullptr ? static_cast<Emitter&>(emitter_.emplace(*graph))
                                : EagerRuntime::Global()) {}

 private:
  std::shared_ptr<Graph> graph_;
  std::optional<GraphEmitter> emitter_;
  EmitterScope scope_;
};

}  // namespace tensorloom::bindings
