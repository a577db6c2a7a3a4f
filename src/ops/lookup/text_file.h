// Reads the keys and values of a table from a text file, with an entry on each line.
#pragma once

#include <string_view>
#include <utility>

#include "framework/attrs.h"
#include "tensor/tensor.h"

namespace tensorloom {

// `attrs` are those of InitializeTableFromTextFile, and `name` is the file's, for messages.
std::pair<Tensor, Tensor> ReadTableEntries(std::string_view text, std::string_view name,
                                           const Attrs& attrs, DType key_type, DType value_type);

}  // namespace tensorloom
