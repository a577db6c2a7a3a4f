#include "ops/state/shared_resource.h"

namespace tensorloom {

std::string ResourceKey(const Attrs& attrs, std::string_view node_name) {
  // The shared name with which TensorFlow asks for an anonymous resource.
  constexpr std::string_view kAnonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
  std::string_view name = attrs.GetStringOr("shared_name", "");
  if (name.empty()) name = node_name;
  if (name.empty() || name == kAnonymous) return "";
  const std::string_view container = attrs.GetStringOr("container", "");
  return container.empty() ? std::string(name) : StrCat(container, "/", name);
}

}  // namespace tensorloom
