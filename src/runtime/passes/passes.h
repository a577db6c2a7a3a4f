// Rewrites of a plan that keep its results.
#pragma once

#include "runtime/plan.h"

namespace tensorloom {

// Drops the steps and constants that nothing needs.
void RemoveUnused(Plan& plan);

// Skips identities, computes steps whose inputs are all constant, and merges equal steps. A
// stateful step is never folded or merged.
void Simplify(Plan& plan);

// Marks the steps whose integer results the CPU will read, such as those that compute a shape, so
// that a GPU session does not send them there and back.
void KeepOnHost(Plan& plan);

// Works out where each slot is last used. It comes after every other pass.
void PlanLifetimes(Plan& plan);

}  // namespace tensorloom
