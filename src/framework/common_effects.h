// The effects that many ops declare, and the questions that are asked of any.
#pragma once

#include "framework/effects.h"

namespace tensorloom {

inline constexpr Effects kOpensVariable = {StateKind::kVariable, Access::kOpens};
inline constexpr Effects kReadsVariable = {StateKind::kVariable, Access::kReads};
inline constexpr Effects kUpdatesVariable = {StateKind::kVariable, Access::kUpdates};
inline constexpr Effects kReplacesVariable = {StateKind::kVariable, Access::kReplaces};
inline constexpr Effects kRandom = {.is_random = true};
inline constexpr Effects kObservable = {.is_observable = true};
inline constexpr Effects kPatchesInput = {.patches_input = true};
inline constexpr Effects kOnlyMeasures = {.only_measures = true};
// For an op whose signature suggests state that it does not touch: it only passes a reference on,
// or is stateful in TensorFlow for the sake of that runtime alone.
inline constexpr Effects kNoAccess = {StateKind::kOther, Access::kNone};
// For an op that may touch state, and of which nothing more is known.
inline constexpr Effects kUnknownEffects = {.state = StateKind::kVariable,
                                            .access = Access::kDestroys,
                                            .is_random = true,
                                            .is_observable = true};

// Whether the op's outputs follow from its inputs alone, and giving them is all that it does.
inline bool IsPure(const Effects& effects) {
  return effects.access == Access::kNone && !effects.is_random && !effects.is_observable;
}

// Whether running the op again changes nothing, and gives the same answer unless something was
// written meanwhile. A variable or a table is found again, but a stack or a tensor array is new.
inline bool IsRepeatable(const Effects& effects) {
  const bool makes_new_state =
      effects.state == StateKind::kOther && effects.access == Access::kOpens;
  return !effects.writes() && !effects.is_random && !makes_new_state;
}

}  // namespace tensorloom
