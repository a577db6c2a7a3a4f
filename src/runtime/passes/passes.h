// Rewrites of a plan that keep its results.
#pragma once

#include "runtime/plan.h"

namespace tensorloom {

class Facts;
class FunctionLibrary;

// What a plan is for.
struct PlanRole {
  FunctionLibrary& library;
  // Null unless the plan is of a function.
  const BoundOp* caller;
  bool results_are_read;
};

// Drops the steps and constants that nothing needs. Given the library, which it must be only once
// for a plan, it also drops such outputs of the steps that call functions.
void RemoveUnused(Plan& plan, FunctionLibrary* library = nullptr);

// Skips identities, computes the small values that follow from constants, and merges equal steps. A
// stateful step is never folded or merged.
void Simplify(Plan& plan);

// Makes one step of those that spell a layer after Keras's quantize('int8'). For the GPU, it only
// makes their product one of floats. Returns whether there were any.
bool FindInt8Layers(Plan& plan);

// Lets the steps that read a variable rely on the shape that it declares, unless the plan may have
// changed that. Only a run that finds Plan::assumed_shapes true can use the plan.
void AssumeVariableShapes(Plan& plan);

// Makes constants of the sizes that the shapes of the arguments and the assumed ones settle.
// Returns whether there were any.
bool FoldShapes(Plan& plan);

// Moves into the plan's set-up the reads of variables that it does not write, and what is computed
// from those and constants alone.
void HoistSetup(Plan& plan);

// Makes half-precision steps compute in float32, with their weights cast in the set-up. Returns
// whether there were any, in which case the plan needs tidying.
bool WidenHalves(Plan& plan, bool is_function);
// It gives this attribute to the steps that it widens, whose constants have few digits.
inline constexpr char kWasHalf[] = "_was_half";
// A step with this attribute is prepared like those of the set-up, since its inputs seldom change.
inline constexpr char kIsKept[] = "_is_kept";

// Parts the convolutions that a converter has fused from their bias and activation.
void SplitFusedConvolutions(Plan& plan, const Facts& facts);

// Moves each transpose to channels first past the steps that do not mind the layout. Returns
// whether there were any.
bool SinkTransposes(Plan& plan, const Facts& facts);

// Folds padding, dilation by SpaceToBatchND, and transposes into the products that follow them.
void FoldLayout(Plan& plan, const Facts& facts);

// Makes one step of those that spell GELU.
void FindGelu(Plan& plan);

// Gives each step a site by the plan's policy. `arguments` is empty if their locations are unknown.
// Later passes keep steps of different sites apart, and those that they add run on the CPU.
void Place(Plan& plan, const Facts& facts, std::span<const Location> arguments,
           const PlanRole& role);
Location LocationOf(const Plan& plan, Slot slot);

// Folds batch normalization and other per-channel scales into the weights before them, in the
// set-up.
void FoldScales(Plan& plan, const Facts& facts);

// Makes one step of those that spell Relu6, PReLU or hard swish on the CPU.
void FindActivations(Plan& plan);

// Fuses a softmax with the products before and after it, on the CPU.
void FuseAttention(Plan& plan);

// Fuses the steps that spell a layer normalization.
void FuseLayerNorms(Plan& plan, const Facts& facts);

// Fuses products and convolutions with their bias, residual and activation.
void FuseProducts(Plan& plan, const Facts& facts);

// Fuses element-wise steps whose values nothing else uses.
void FuseElementwise(Plan& plan, const Facts& facts);

// Turns what the set-up computes into steps that take it from the weight store.
void PrepareWeights(Plan& plan, const Facts& facts);

// Adds a transfer before each step that may need one, and for the results if the CPU reads them.
// It may reorder pure steps, so that they share a wait.
void AddTransfers(Plan& plan, bool results_are_read);

// Works out where each slot is last used. It comes after every other pass.
void PlanLifetimes(Plan& plan);

}  // namespace tensorloom
