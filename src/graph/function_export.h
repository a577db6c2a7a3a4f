// Writes a function that was built here as the FunctionDef that TensorFlow reads.
#pragma once

#include "graph/function_library.h"

namespace tensorloom {

void ExportFunction(const Function& function, tensorflow::FunctionDef& def);

}  // namespace tensorloom
