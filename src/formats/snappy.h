// Snappy decompression, for the index blocks of checkpoints that were written with it.
#pragma once

#include <string>
#include <string_view>

namespace tensorloom {

// Throws DATA_LOSS.
std::string SnappyDecompress(std::string_view compressed);

}  // namespace tensorloom
