#include "base/ref_counted.h"

namespace tensorloom {

// Out of line: it would otherwise be repeated in every destructor and unwinding path.
void RefCounted::Release() const noexcept {
  if (--references_ == 0) delete this;
}

}  // namespace tensorloom
