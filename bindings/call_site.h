// An op with the attributes that a caller gave, decoded once and then used for many calls.
#pragma once

#include "framework/op_registry.h"
#include "guard.h"

namespace tensorloom::bindings {

struct CallSite : RefCounted {
  explicit CallSite(const OpEntry& entry) : op(entry) {}

  // Holds the site for a call, during which a JavaScript kernel may evict it from the cache.
  static Ref<CallSite> At(Address address) {
    return Ref<CallSite>(reinterpret_cast<CallSite*>(address));
  }

  const OpEntry& op;
  Attrs attrs;
};

}  // namespace tensorloom::bindings
