#include "base/edition.h"

#include "base/error.h"
#include "base/extra_code.h"

namespace tensorloom {

bool has_extra_code = !kLite;

const char* AdviceOnMissingOps() {
  if (!kLite) return "";
  return ". 'tensorloom/lite' has only the common ops and dtypes: import 'tensorloom' instead, "
         "which is the full entry point";
}

void FailWithoutKernel(DType dtype) {
  Fail(Code::kUnimplemented, "There is no kernel for dtype ", dtype,
       IsRare(dtype) ? AdviceOnMissingOps() : "");
}

}  // namespace tensorloom
