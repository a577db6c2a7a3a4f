// Rewrites of a plan that keep its results.
#pragma once

#include "runtime/plan.h"

namespace tensorloom {

class Facts;

// Drops the steps and constants that nothing needs.
void RemoveUnused(Plan& plan);

// Skips identities, computes steps whose inputs are all constant, and merges equal steps. A
// stateful step is never folded or merged.
void Simplify(Plan& plan);

// Makes constants of the sizes that the feeds' declared shapes settle. Returns whether there were
// any.
bool FoldShapes(Plan& plan);

// Moves into the plan's set-up the reads of variables that it does not write, and what is computed
// from those alone.
void HoistSetup(Plan& plan);

// Folds padding, dilation by SpaceToBatchND, and transposes into the products that follow them.
void FoldLayout(Plan& plan, const Facts& facts);

// Folds batch normalization and other per-channel scales into the weights before them, in the
// set-up.
void FoldScales(Plan& plan, const Facts& facts);

// Makes one step of those that spell GELU.
void FindGelu(Plan& plan);

// Fuses the steps that spell a layer normalization.
void FuseLayerNorms(Plan& plan, const Facts& facts);

// Fuses products and convolutions with their bias, residual and activation.
void FuseProducts(Plan& plan, const Facts& facts);

// Fuses element-wise steps whose values nothing else uses.
void FuseElementwise(Plan& plan, const Facts& facts);

// Marks the steps whose integer results the CPU will read, such as those that compute a shape, so
// that a GPU session does not send them there and back.
void KeepOnHost(Plan& plan);

// Works out where each slot is last used. It comes after every other pass.
void PlanLifetimes(Plan& plan);

}  // namespace tensorloom
