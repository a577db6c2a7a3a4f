// Writes a function that was built here as the FunctionDef that TensorFlow reads.
#pragma once

#include "graph/function_library.h"

namespace tensorloom {

std::string EncodeFunctionDef(const Function& function);

}  // namespace tensorloom
