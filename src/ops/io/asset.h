// The files that ops may read: a model's assets, and nothing else.
#pragma once

#include <string_view>

#include "framework/environment.h"

namespace tensorloom {

inline std::string_view ReadAsset(const Environment& environment, std::string_view path) {
  const auto found = environment.files.find(path);
  if (found == environment.files.end()) {
    Fail(Code::kNotFound, "The file '", path,
         "' is not one of the model's assets, which are the only files that ops can read");
  }
  return found->second;
}

}  // namespace tensorloom
