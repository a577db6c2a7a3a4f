// `tensorloom/lite` gets some code on demand: the integer kernels, and the passes for them and for
// half precision. Without it the same ops run in their plain form.
#pragma once

namespace tensorloom {

// Always true in the full edition.
extern bool has_extra_code;

}  // namespace tensorloom
