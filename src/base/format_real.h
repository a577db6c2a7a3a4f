// Real numbers in messages.
#pragma once

#include <string>

namespace tensorloom {

// As printf's "%g", which would add 5 KB to the download of `tensorloom/lite`. The sixth digit may
// round the other way at a tie.
std::string FormatReal(double value);

}  // namespace tensorloom
