// The state that outlives one run: each session has its own, and eager ops share one.
#pragma once

#include <map>
#include <string>

#include "tensor/tensor.h"

namespace tensorloom {

struct Environment {
  // Variables and tables, by "shared_name", or "container/shared_name".
  std::map<std::string, Ref<Object>, std::less<>> resources;
  // The only files that kernels can read, such as a model's assets, by the path they are fed.
  std::map<std::string, std::string, std::less<>> files;
};

}  // namespace tensorloom
