// Eager execution: each op runs when it is called.
#pragma once

#include <unordered_map>

#include "autodiff/value.h"
#include "framework/environment.h"

namespace tensorloom {

class EagerRuntime : public Emitter {
 public:
  static EagerRuntime& Global();

  // Kernels may call back in.
  Values Emit(const OpEntry& op, std::span<const Value> inputs, const Attrs& attrs) override;

  // A copy on the GPU, which tapes see as an Identity.
  Value Upload(const Value& value);

  // Seeded random ops start their sequences again.
  void RestartRandomOps() { bound_ops_.clear(); }

  Environment& environment() { return environment_; }

 private:
  struct CachedOp {
    Attrs given_attrs;
    Ref<BoundOp> bound;
  };

  Ref<BoundOp> Bind(const OpEntry& op, const Attrs& attrs, const DTypes& input_types);

  // By a hash of the op, the attributes given and the input types.
  std::unordered_multimap<size_t, CachedOp> bound_ops_;
  Environment environment_;
};

}  // namespace tensorloom
