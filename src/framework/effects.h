// What an op does besides computing its outputs. Passes, replay and freezing ask here.
#pragma once

#include <cstdint>

namespace tensorloom {

// What the op's resource or reference inputs stand for, or the handle that it gives.
enum class StateKind : uint8_t { kNone, kVariable, kTable, kOther };

// From kUpdates on, they write.
enum class Access : uint8_t {
  kNone,
  // Finds or makes it, and gives its handle.
  kOpens,
  kReads,
  // Changes its contents, but not its shape.
  kUpdates,
  // Gives it new contents, of any shape.
  kReplaces,
  kDestroys,
};

struct Effects {
  bool writes() const { return access >= Access::kUpdates; }
  bool opens_variable() const { return state == StateKind::kVariable && access == Access::kOpens; }

  StateKind state = StateKind::kNone;
  Access access = Access::kNone;
  bool is_random = false;
  // It prints, or calls the embedder.
  bool is_observable = false;
  // It changes a part of input 0 in place if nothing else holds that, and otherwise copies it all.
  bool patches_input = false;
  // Its output shares its input's memory here, but is a copy in TensorFlow.
  bool copies_input = false;
  // It looks only at the shapes of its inputs, or of the variables that they stand for.
  bool only_measures = false;
};

}  // namespace tensorloom
