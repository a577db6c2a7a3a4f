// The key under which a checkpoint stores one part of a partitioned variable.
#pragma once

#include <string>
#include <string_view>

#include "base/shape.h"

namespace tensorloom {

// A length of -1 stands for the whole dimension. Starts are not negative.
std::string SliceKey(std::string_view name, const Dims& starts, const Dims& lengths);

inline bool IsSliceKey(std::string_view key) { return key.starts_with('\0'); }

}  // namespace tensorloom
