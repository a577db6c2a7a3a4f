// How an op that owns a variable or a table finds it again on later runs.
#pragma once

#include "framework/kernel_context.h"

namespace tensorloom {

// The key in Environment::resources, from the attributes container and shared_name or else the
// node's name. Empty if each run is to make a resource of its own, as eager ops do.
std::string ResourceKey(const Attrs& attrs, std::string_view node_name);
inline std::string ResourceKey(const KernelContext& c) {
  return ResourceKey(c.attrs(), c.node_name());
}

// A handle to the op's resource, which `make()` creates if the environment does not have it yet.
template <class Make>
Tensor SharedResourceHandle(const KernelContext& c, Make make) {
  const std::string key = ResourceKey(c);
  if (key.empty()) return Tensor::Handle(DType::kResource, make());
  auto& resources = c.environment().resources;
  auto found = resources.find(key);
  if (found == resources.end()) found = resources.emplace(key, make()).first;
  return Tensor::Handle(DType::kResource, found->second);
}

}  // namespace tensorloom
