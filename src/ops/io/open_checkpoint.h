// The checkpoint that RestoreV2 reads and SaveV2 fills. Kernels cannot reach files, so whoever runs
// a saver's ops opens one in the environment first, and does the reading or writing.
#pragma once

#include <map>
#include <set>
#include <string>

#include "framework/environment.h"

namespace tensorloom {

class OpenCheckpoint : public Object {
 public:
  // Replaces any that is open.
  static OpenCheckpoint& Open(Environment& environment);
  // These throw FAILED_PRECONDITION if none is open.
  static OpenCheckpoint& In(Environment& environment);
  static Ref<OpenCheckpoint> Close(Environment& environment);

  std::map<std::string, Tensor, std::less<>> tensors;
  // The names that ops have read or written.
  std::set<std::string, std::less<>> used;
};

}  // namespace tensorloom
