// Names one element of a tensor in an error message.
#pragma once

#include <string>
#include <string_view>

#include "base/shape.h"

namespace tensorloom {

// "indices[1,0]" for the element at row-major `position`; just "indices" if it is a scalar.
std::string ElementName(std::string_view tensor_name, const Shape& shape, size_t position);

}  // namespace tensorloom
