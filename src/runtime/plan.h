// A plan: the flat list of steps that computes some fetches, or one function.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "framework/bound_op.h"
#include "runtime/setup_cache.h"
#include "runtime/site.h"

namespace tensorloom {

class Preparation;
struct Segments;

// Where a value lives while a plan runs. Constants are negative: ~slot indexes Plan::constants.
// A slot that holds no tensor when it is read is dead: it is on the branch that a Switch left out.
using Slot = int;

inline constexpr Slot kNoSlot = INT32_MAX;

inline bool IsConstant(Slot slot) { return slot < 0; }

enum class StepKind : uint8_t {
  kKernel,
  // Calls functions, through the op's control function.
  kControl,
  // Takes its outputs from the weight store, or runs its `preparation` to make them.
  kPrepare,
  // Transfers for the step that follows, whose op and name they share. They have no outputs: each
  // input gets a copy on that side, unless it has one.
  kToHost,
  kToGpu,
  // The rest is first-generation control flow.
  kSwitch,
  kMerge,
  // Jumps back to `loop_start` if any input, the output of a NextIteration, is alive.
  kLoopEnd,
};

struct Step {
  StepKind kind = StepKind::kKernel;
  // Null for kLoopEnd.
  Ref<BoundOp> bound;
  std::string name;
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  // Runs even if nothing uses its outputs.
  bool is_required = false;
  Site site = Site::kCpu;
  // It calls functions that may use variables which are not among its inputs.
  bool may_find_variables = false;
  // The plan relies on the variable that is input 0 having this shape.
  std::optional<Shape> assumed_shape;
  std::shared_ptr<const Preparation> preparation;

  // The step is dead if any of these is. They stand for control inputs that may be dead.
  std::vector<Slot> guards;
  // Alive after the step has run; for other steps' guards.
  Slot token = kNoSlot;
  // Carries values into, around or out of a loop, so passes leave it alone.
  bool is_loop_edge = false;
  // Its output is for the loop's next iteration to read, or its first, and no later one.
  bool feeds_one_iteration = false;
  int loop_start = 0;

  // By input: whether this is its last use, so that the kernel may take its buffer over.
  std::vector<bool> moves;
  // Other slots to empty once the step is over; for kLoopEnd, once the loop is.
  std::vector<Slot> releases;
};

struct Plan {
  // The first steps read the variables that the plan does not write, so runs skip them until one of
  // those changes. Until PrepareWeights, all that is computed from those alone is here too.
  struct Setup {
    struct Handle {
      Slot slot;
      bool is_read;
    };

    size_t num_steps = 0;
    // What later steps need.
    std::vector<Slot> results;
    // The variables that it finds.
    std::vector<Handle> handles;
    mutable SetupCache cache;
  };

  Slot NewSlot() { return num_slots++; }
  Slot AddConstant(Tensor tensor) {
    constants.push_back(std::move(tensor));
    return ~static_cast<Slot>(constants.size() - 1);
  }
  // Removes the steps marked true, and keeps loops pointing at their first step.
  void RemoveSteps(const std::vector<bool>& removed);
  // Puts each step before the one now at its position, or last. Positions must not decrease.
  void InsertSteps(std::vector<std::pair<size_t, Step>> added);
  void AddToSetup(std::vector<Step> added);

  Setup setup;
  std::vector<Step> steps;
  std::vector<Tensor> constants;
  std::vector<Slot> arguments;
  DTypes argument_types;
  // Empty unless arguments are checked against them.
  std::vector<Shape> argument_shapes;
  std::vector<Slot> results;
  // For errors.
  std::vector<std::string> result_names;
  int num_slots = 0;
  // The shapes that steps assume, by key in Environment::resources.
  std::vector<std::pair<std::string, Shape>> assumed_shapes;
  // Absent if there is no GPU, so that there is nothing to place.
  std::optional<DevicePolicy> policy;
  // By slot, once the plan is placed. A slot that is made later is on the CPU.
  std::vector<Location> locations;
  // What its runs have recorded for the GPU. A plan is not copied once it has run.
  mutable std::shared_ptr<Segments> segments;
};

// The steps, one to a line.
void AppendTo(std::string& out, const Plan& plan);

}  // namespace tensorloom
